import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { startProgram } from '../../sim/lab/control-plane-process.js';
import { findTools } from '../../sim/lab/tools.js';

function folderOf(scripts: Record<string, string> = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'ebbtide-tools-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const [name, script] of Object.entries(scripts)) {
    writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  }
  return folder;
}

it('prefers the named folder, and passes over a wrong version', async () => {
  const named = folderOf({ etcd: '', node: 'echo v20.19.0' });
  const path = folderOf({ etcd: '', node: 'echo v24.1.0' });
  const tools = await findTools(['etcd', 'node'], {
    env: { EBBTIDE_TOOLS: named, PATH: path },
    installFolder: folderOf(),
  });
  expect(tools).toEqual({ etcd: join(named, 'etcd'), node: join(path, 'node') });
});

it('installs only what is missing, from conda-forge alone', async () => {
  const installFolder = folderOf();
  mkdirSync(join(installFolder, 'bin'));
  const etcd = join(installFolder, 'bin', 'etcd');
  const path = folderOf({ kubectl: '', micromamba: `echo "$@" > "${etcd}"; /bin/chmod +x "${etcd}"` });
  expect((await findTools(['etcd', 'kubectl'], { env: { PATH: path }, installFolder })).etcd).toBe(etcd);
  expect(readFileSync(etcd, 'utf8')).toMatch(/--override-channels --channel conda-forge etcd\n$/);
});

it.each<Record<string, string>>([{}, { conda: 'exit 1' }, { conda: '' }])(
  'says what to install when the installers are %j',
  async (installers) => {
    const search = { env: { PATH: folderOf(installers) }, installFolder: folderOf() };
    await expect(findTools(['apiServer'], search)).rejects.toThrow(/kube-apiserver 1\.34.*kubernetes-server=1\.34/);
  },
);

it('shows the log of a program that exits before it is ready', async () => {
  const folder = folderOf({ server: 'echo port in use; exit 1' });
  const program = startProgram(join(folder, 'server'), [], folder);
  await expect(program.waitUntil(() => Promise.resolve(false))).rejects.toThrow('server exited:\nport in use');
});

it('stops a program that ignores SIGTERM', async () => {
  const folder = folderOf({ server: 'trap "" TERM; echo $$; exec sleep 600' });
  const program = startProgram(join(folder, 'server'), [], folder);
  const pid = () => Number(readFileSync(join(folder, 'server.log'), 'utf8'));
  await program.waitUntil(() => Promise.resolve(pid() > 0));
  await program.stop();
  expect(() => process.kill(pid(), 0)).toThrow('ESRCH');
});
