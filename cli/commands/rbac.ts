import { dump } from 'js-yaml';
import { rbacManifests } from '../../lambda/kubernetes/rbac.js';
import { checkFlags } from '../flags.js';
import type { Terminal } from '../terminal/terminal.js';

interface RbacOptions {
  readonly output: 'yaml' | 'json';
  readonly serviceAccount?: boolean;
}

export function runCommand(terminal: Terminal, options: RbacOptions, flags: readonly string[]): void {
  const settings = checkFlags(terminal, flags);
  const items = rbacManifests({ ...settings, subject: options.serviceAccount === true ? 'service-account' : 'group' });
  if (options.output === 'json') terminal.printJson({ apiVersion: 'v1', kind: 'List', items });
  else terminal.printRaw(items.map((item) => dump(item)).join('---\n'));
}
