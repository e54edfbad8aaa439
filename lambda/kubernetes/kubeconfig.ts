import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';

export interface KubeconfigChoice {
  readonly path?: string;
  readonly context?: string;
}

export function parseKubeconfig(text: string, source: string): KubeConfig {
  const config = new KubeConfig();
  const problem = tryToLoad(config, text);
  if (problem !== undefined) throw new Error(`${source} is not a kubeconfig: ${problem}`);
  return config;
}

/** A YAML error quotes the text, credentials included, so only its position is passed on. */
function tryToLoad(config: KubeConfig, text: string): string | undefined {
  if (text.trim() === '') return undefined;
  try {
    config.loadFromString(text);
    return undefined;
  } catch (error) {
    const { mark, message } = error as Error & { mark?: { line: number } };
    return mark ? `invalid YAML on line ${String(mark.line + 1)}` : message;
  }
}

/**
 * Reads `path`, else the files in KUBECONFIG that exist, else `~/.kube/config`. As in kubectl, the first file to set a
 * value wins.
 */
export function loadKubeconfig({ path, context }: KubeconfigChoice): KubeConfig {
  const candidates = path === undefined ? defaultPaths() : [path];
  const configs = candidates.filter((file) => existsSync(file)).map(readKubeconfig);
  if (configs.length === 0) throw new Error(`There is no kubeconfig at ${candidates.join(' or ')}`);
  const merged = new KubeConfig();
  merged.loadFromOptions({
    clusters: configs.flatMap((config) => config.clusters),
    users: configs.flatMap((config) => config.users),
    contexts: configs.flatMap((config) => config.contexts),
    currentContext: context ?? configs.map((config) => config.currentContext).find(Boolean) ?? '',
  });
  return merged;
}

function defaultPaths(): string[] {
  const listed = (process.env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return listed.length > 0 ? listed : [join(homedir(), '.kube', 'config')];
}

function readKubeconfig(file: string): KubeConfig {
  const config = parseKubeconfig(readFileSync(file, 'utf8'), file);
  config.makePathsAbsolute(dirname(resolve(file)));
  return config;
}
