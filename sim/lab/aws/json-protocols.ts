import { SECOND_MS } from '../../../lambda/model/time.js';
import { AwsError } from '../../account/errors.js';
import type { HttpReply } from '../loopback.js';
import type { Protocol } from './protocol.js';

function withEpochSeconds(this: Record<string, unknown>, key: string, value: unknown): unknown {
  const original = this[key];
  return original instanceof Date ? original.getTime() / SECOND_MS : value;
}

function jsonReply(status: number, body: object, headers: HttpReply['headers'] = {}): HttpReply {
  return {
    status,
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body, withEpochSeconds),
  };
}

export const JSON_RPC: Protocol = {
  read: ({ target, body }) => ({ operation: target.split('.')[1] ?? '', input: JSON.parse(body) as object }),
  reply: (_operation, output) => jsonReply(200, output),
  fail: ({ name, message, $metadata }) =>
    jsonReply($metadata.httpStatusCode, { __type: name, message }, { 'x-amzn-errortype': name }),
};

const EKS_ROUTES = {
  DescribeCluster: /^\/clusters\/(?<name>[^/]+)$/,
  DescribeNodegroup: /^\/clusters\/(?<clusterName>[^/]+)\/node-groups\/(?<nodegroupName>[^/]+)$/,
};

export const EKS_REST: Protocol = {
  ...JSON_RPC,
  read({ path }) {
    for (const [operation, route] of Object.entries(EKS_ROUTES)) {
      const input = route.exec(path)?.groups;
      if (input) return { operation, input };
    }
    throw new AwsError('UnknownOperationException', `The embedded account has no eks operation at ${path}`, 404);
  },
};
