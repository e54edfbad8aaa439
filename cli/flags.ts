import { parseFlags } from '../lambda/config/flags.js';
import type { Settings } from '../lambda/config/settings.js';
import type { Terminal } from './terminal/terminal.js';

/** Refuses wrong settings before anything is read, and tells of those that mean nothing here. */
export function checkFlags(terminal: Terminal, flags: readonly string[]): Settings {
  const { settings, notices } = parseFlags(flags);
  for (const notice of notices) terminal.note(notice);
  return settings;
}
