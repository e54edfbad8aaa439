import { parseFlags } from '../lambda/config/flags.js';
import type { Settings } from '../lambda/config/settings.js';
import type { Terminal } from './terminal/terminal.js';

/** Rejects invalid settings before anything is read, and prints a note for each flag that Ebbtide ignores. */
export function checkFlags(terminal: Terminal, flags: readonly string[]): Settings {
  const { settings, notices } = parseFlags(flags);
  for (const notice of notices) terminal.note(notice);
  return settings;
}
