import { dump } from 'js-yaml';
import type { Cloud } from '../aws/cloud.js';
import { writePrivateFile } from '../control-plane-credentials.js';
import { serve, type LoopbackServer } from '../loopback.js';

interface TokenReview {
  readonly spec: { readonly token: string };
}

/** The API server's token webhook: as on EKS, the role whose key signed the token gets its access entry's groups. */
export async function startAuthenticator(
  cloud: Cloud,
  folder: string,
): Promise<LoopbackServer & { readonly apiServerArgs: readonly string[] }> {
  const server = await serve((_request, body) => {
    const review = JSON.parse(body) as TokenReview;
    const role = cloud.roleOf(accessKeyIdOf(review.spec.token));
    const user = role?.kubernetesGroups && { username: role.arn, groups: role.kubernetesGroups };
    const reply = { ...review, status: { authenticated: user !== undefined, user } };
    return Promise.resolve({
      status: 200,
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(reply),
    });
  });
  const config = {
    'current-context': 'lab',
    clusters: [{ name: 'lab', cluster: { server: server.url } }],
    contexts: [{ name: 'lab', context: { cluster: 'lab' } }],
  };
  const path = writePrivateFile(folder, 'authenticator.kubeconfig', dump(config));
  return { ...server, apiServerArgs: [`--authentication-token-webhook-config-file=${path}`] };
}

function accessKeyIdOf(token: string): string {
  const url = Buffer.from(/^k8s-aws-v1\.(.*)/.exec(token)?.[1] ?? '', 'base64url').toString();
  return new URLSearchParams(url.split('?')[1]).get('X-Amz-Credential')?.split('/')[0] ?? '';
}
