import { SettingsError } from '../../lambda/config/settings-error.js';

/** What `act` is refused for; empty when it is not. */
export function problemsOf(act: () => unknown): readonly string[] {
  try {
    act();
    return [];
  } catch (error) {
    if (error instanceof SettingsError) return error.problems;
    throw error;
  }
}
