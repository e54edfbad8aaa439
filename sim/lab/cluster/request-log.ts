import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RBAC_GROUP } from '../../../lambda/kubernetes/identity.js';
import { writePrivateFile } from '../control-plane-credentials.js';

export interface LoggedRequest {
  readonly verb: string;
  readonly requestURI: string;
  readonly user: { readonly username: string };
  readonly objectRef?: { readonly namespace?: string; readonly name?: string; readonly subresource?: string };
  readonly responseStatus?: { readonly code: number };
  readonly annotations?: Readonly<Record<string, string>>;
}

const POLICY = {
  apiVersion: 'audit.k8s.io/v1',
  kind: 'Policy',
  omitStages: ['RequestReceived', 'ResponseStarted'],
  rules: [{ level: 'Metadata', userGroups: [RBAC_GROUP] }],
};

/** The API server's audit log of Ebbtide's requests. It shows a refusal even if Ebbtide swallows the error. */
export class RequestLog {
  readonly apiServerArgs: readonly string[];
  private readonly path: string;

  constructor(folder: string) {
    this.path = join(folder, 'requests.log');
    const policyPath = writePrivateFile(folder, 'audit-policy.json', JSON.stringify(POLICY));
    this.apiServerArgs = [`--audit-policy-file=${policyPath}`, `--audit-log-path=${this.path}`];
  }

  requests(): LoggedRequest[] {
    const wholeLines = readFileSync(this.path, 'utf8').split('\n').slice(0, -1);
    return wholeLines.map((line) => JSON.parse(line) as LoggedRequest);
  }

  refusals(): string[] {
    return this.requests()
      .filter(({ annotations }) => annotations?.['authorization.k8s.io/decision'] === 'forbid')
      .map(({ user, verb, requestURI }) => `${user.username} may not ${verb} ${requestURI}`);
  }
}
