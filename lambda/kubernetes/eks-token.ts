import { Sha256 } from '@aws-crypto/sha256-js';
import { partition } from '@aws-sdk/core/client';
import { SignatureV4, type SignatureV4Init } from '@smithy/signature-v4';

/** EKS accepts a token for 15 minutes, whatever this says. It is the value that the reference client signs. */
const EXPIRES_IN_SECONDS = 60;

export interface EksTokenRequest {
  readonly clusterName: string;
  readonly region: string;
  readonly credentials: SignatureV4Init['credentials'];
  readonly nowMs: number;
}

/** A presigned STS GetCallerIdentity URL, bound to the cluster's name. Making it calls nothing. */
export async function eksToken({ clusterName, region, credentials, nowMs }: EksTokenRequest): Promise<string> {
  const hostname = `sts.${region}.${partition(region).dnsSuffix}`;
  const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: Sha256 });
  const { query } = await signer.presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': clusterName },
    },
    { expiresIn: EXPIRES_IN_SECONDS, signingDate: new Date(nowMs) },
  );
  const url = `https://${hostname}/?${new URLSearchParams(query as Record<string, string>).toString()}`;
  return `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`;
}
