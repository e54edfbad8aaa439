import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { dump } from 'js-yaml';
import { RBAC_GROUP } from '../../lambda/kubernetes/identity.js';

export interface Credentials {
  readonly adminToken: string;
  readonly ebbtideToken: string;
  readonly tokenFile: string;
  readonly signingKeyFile: string;
}

export function writeCredentials(folder: string): Credentials {
  const adminToken = randomUUID();
  const ebbtideToken = randomUUID();
  const tokens = `${adminToken},admin,admin,system:masters\n${ebbtideToken},ebbtide,ebbtide,${RBAC_GROUP}\n`;
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = privateKey.export({ type: 'sec1', format: 'pem' }).toString();
  return {
    adminToken,
    ebbtideToken,
    tokenFile: writePrivateFile(folder, 'tokens.csv', tokens),
    signingKeyFile: writePrivateFile(folder, 'service-accounts.key', signingKey),
  };
}

/** Self-contained, as a kubeconfig in Secrets Manager has to be. */
export function kubeconfigText(server: string, caPem: string, token: string): string {
  const cluster = { server, 'certificate-authority-data': Buffer.from(caPem).toString('base64') };
  return dump({
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': 'lab',
    clusters: [{ name: 'lab', cluster }],
    users: [{ name: 'lab', user: { token } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab', user: 'lab' } }],
  });
}

export function writePrivateFile(folder: string, name: string, content: string): string {
  const path = join(folder, name);
  writeFileSync(path, content, { mode: 0o600 });
  return path;
}
