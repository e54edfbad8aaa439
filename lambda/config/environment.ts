import { tableNameOf, type Deployment } from './deployment.js';
import { parseFlags } from './flags.js';
import { SettingsError } from './settings-error.js';
import type { Settings } from './settings.js';

/** A JSON list of only the flags that were set, because Lambda allows 4 KB for the whole environment. */
const FLAGS_VARIABLE = 'EBBTIDE_FLAGS';

const VARIABLES = {
  stateMachineArn: 'EBBTIDE_STATE_MACHINE_ARN',
  tickQueueUrl: 'EBBTIDE_TICK_QUEUE_URL',
  topicArn: 'EBBTIDE_TOPIC_ARN',
  kubeconfigSecretId: 'EBBTIDE_KUBECONFIG_SECRET_ID',
} as const;

type Addresses = Omit<Deployment, 'tableName'>;
const ADDRESS_NAMES = Object.keys(VARIABLES) as (keyof Addresses)[];

/** The environment variables that the construct sets on a function. */
export function environmentOf(flags: readonly string[], addresses: Addresses): Record<string, string> {
  const environment: Record<string, string> = { [FLAGS_VARIABLE]: JSON.stringify(flags) };
  for (const name of ADDRESS_NAMES) {
    if (addresses[name] !== undefined) environment[VARIABLES[name]] = addresses[name];
  }
  return environment;
}

export function readEnvironment(env: Readonly<Record<string, string | undefined>>): {
  settings: Settings;
  deployment: Deployment;
} {
  const { settings } = parseFlags(flagsIn(env[FLAGS_VARIABLE]));
  if (settings.clusterName === '') throw new SettingsError([`${FLAGS_VARIABLE} has no --cluster-name`]);
  const addresses: Addresses = Object.fromEntries(ADDRESS_NAMES.map((name) => [name, env[VARIABLES[name]]]));
  return { settings, deployment: { tableName: tableNameOf(settings.clusterName), ...addresses } };
}

function flagsIn(json = ''): string[] {
  try {
    return (JSON.parse(json) as unknown[]).map(String);
  } catch {
    throw new SettingsError([`${FLAGS_VARIABLE} must hold a JSON list of flags`]);
  }
}
