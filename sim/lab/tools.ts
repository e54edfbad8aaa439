import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import which from 'which';

const run = promisify(execFile);

interface Requirement {
  readonly program: string;
  readonly condaPackages: readonly string[];
  /** What `--version` must print. */
  readonly version?: { readonly pattern: RegExp; readonly inWords: string };
}

// The scheduling filters are compared with this release's scheduler.
const KUBERNETES_SERVER = {
  condaPackages: ['kubernetes-server=1.34'],
  version: { pattern: /^Kubernetes v1\.34\./, inWords: '1.34' },
};

const REQUIREMENTS = {
  etcd: { program: 'etcd', condaPackages: ['etcd'] },
  apiServer: { program: 'kube-apiserver', ...KUBERNETES_SERVER },
  scheduler: { program: 'kube-scheduler', ...KUBERNETES_SERVER },
  controllerManager: { program: 'kube-controller-manager', ...KUBERNETES_SERVER },
  kubectl: { program: 'kubectl', condaPackages: ['kubernetes-client=1.34'] },
  /** The release that Lambda runs. */
  node: { program: 'node', condaPackages: ['nodejs=24'], version: { pattern: /^v24\./, inWords: '24' } },
  moto: { program: 'moto_server', condaPackages: ['moto', 'flask', 'flask-cors'] },
} satisfies Record<string, Requirement>;

export type ToolName = keyof typeof REQUIREMENTS;
/** The path of each program. */
export type Tools<Name extends ToolName = ToolName> = Readonly<Record<Name, string>>;

export interface ToolSearch {
  readonly env?: NodeJS.ProcessEnv;
  readonly installFolder?: string;
}

/** Looks in EBBTIDE_TOOLS, on PATH and in `.tools/`, and installs what is missing there from conda-forge. */
export async function findTools<Name extends ToolName = ToolName>(
  names: readonly Name[] = Object.keys(REQUIREMENTS) as Name[],
  { env = process.env, installFolder = fileURLToPath(new URL('../../.tools', import.meta.url)) }: ToolSearch = {},
): Promise<Tools<Name>> {
  const path = [env.EBBTIDE_TOOLS, env.PATH, join(installFolder, 'bin')].filter(Boolean).join(delimiter);
  const locateAll = (): Promise<(string | undefined)[]> =>
    Promise.all(names.map((name) => locate(REQUIREMENTS[name], path)));
  const missingFrom = (paths: (string | undefined)[]): Requirement[] =>
    names.filter((_, index) => paths[index] === undefined).map((name) => REQUIREMENTS[name]);

  let paths = await locateAll();
  if (paths.includes(undefined)) {
    await install(missingFrom(paths), installFolder, env);
    paths = await locateAll();
  }
  if (paths.includes(undefined)) throw new Error(advice(missingFrom(paths)));
  return Object.fromEntries(names.map((name, index) => [name, paths[index]])) as Tools<Name>;
}

async function locate({ program, version }: Requirement, path: string): Promise<string | undefined> {
  for (const candidate of (await which(program, { path, all: true, nothrow: true })) ?? []) {
    if (!version || version.pattern.test(await versionOf(candidate))) return candidate;
  }
  return undefined;
}

async function versionOf(programPath: string): Promise<string> {
  return run(programPath, ['--version']).then(
    ({ stdout }) => stdout,
    () => '',
  );
}

async function install(missing: readonly Requirement[], folder: string, env: NodeJS.ProcessEnv): Promise<void> {
  const search = { path: env.PATH, nothrow: true } as const;
  const installer = (await which('micromamba', search)) ?? (await which('conda', search));
  if (installer === null) throw new Error(advice(missing));

  const verb = existsSync(join(folder, 'conda-meta')) ? 'install' : 'create';
  const packages = packagesOf(missing);
  console.error(`Installing ${packages.join(', ')} from conda-forge into ${folder}`);
  const args = [verb, '--yes', '--quiet', '--prefix', folder, '--override-channels', '--channel', 'conda-forge'];
  try {
    await run(installer, [...args, ...packages], { env, maxBuffer: Infinity });
  } catch (cause) {
    throw new Error(`${installer} failed. ${advice(missing)}\n${String(cause)}`, { cause });
  }
}

function packagesOf(requirements: readonly Requirement[]): string[] {
  return [...new Set(requirements.flatMap(({ condaPackages }) => condaPackages))];
}

function advice(missing: readonly Requirement[]): string {
  const programs = missing.map(({ program, version }) => (version ? `${program} ${version.inWords}` : program));
  return (
    `Not found: ${programs.join(', ')}. Put them on PATH or in a folder named by EBBTIDE_TOOLS, ` +
    `or put micromamba or conda on PATH to have these conda-forge packages installed: ${packagesOf(missing).join(' ')}.`
  );
}
