import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import type { EmbeddedAccount } from '../../account/account.js';
import { AwsError } from '../../account/errors.js';
import { accessRequestOf } from './access.js';
import type { AwsAnswer, AwsCall } from './endpoint.js';
import { isAllowed, type Statement } from './policy.js';

export interface Role {
  readonly arn: string;
  readonly statements: readonly Statement[];
  /** From its EKS access entry. */
  readonly kubernetesGroups?: readonly string[];
}

interface CloudEvents {
  /** The call has taken effect, and the caller has no reply yet. */
  answered: [AwsCall];
}

/** Passes each call to its service. A role's key is held to the role's policies, and any other key is the operator's. */
export class Cloud extends EventEmitter<CloudEvents> {
  /** By `service:Operation` or by service. The embedded account answers the rest. */
  readonly services = new Map<string, AwsAnswer>();
  readonly refusals: string[] = [];
  private readonly rolesByKey = new Map<string, Role>();

  constructor(private readonly account: EmbeddedAccount) {
    super();
  }

  /** Returns the access key id of a new session. */
  assume(role: Role): string {
    const accessKeyId = randomUUID();
    this.rolesByKey.set(accessKeyId, role);
    return accessKeyId;
  }

  roleOf(accessKeyId: string): Role | undefined {
    return this.rolesByKey.get(accessKeyId);
  }

  async answer(call: AwsCall): Promise<object> {
    const { service, operation, input } = call;
    this.authorize(call);
    const other = this.services.get(`${service}:${operation}`) ?? this.services.get(service);
    const output = other ? await other(call) : this.account.call(service, operation, input);
    this.emit('answered', call);
    return output;
  }

  private authorize(call: AwsCall): void {
    const role = this.roleOf(call.accessKeyId);
    if (!role) return;
    const request = accessRequestOf(call, this.account);
    if (isAllowed(role.statements, request)) return;
    const refusal = `${role.arn} is not authorized to perform: ${request.action} on resource: ${request.resource}`;
    this.refusals.push(refusal);
    throw new AwsError('AccessDenied', refusal, 403);
  }
}
