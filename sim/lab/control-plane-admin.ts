import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

export interface AdminReply {
  readonly status: number;
  readonly body: unknown;
}

interface Appliable {
  readonly apiVersion: string;
  readonly kind: string;
  readonly metadata: { readonly name: string; readonly namespace?: string };
}

interface ResourceList {
  readonly resources: readonly { readonly name: string; readonly kind: string; readonly namespaced: boolean }[];
}

/** Requests with every right. It shares no code with the autoscaler's client, which it is used to check. */
export class Admin {
  private readonly agent: Agent;
  private readonly discovered = new Map<string, ResourceList>();

  constructor(
    private readonly server: string,
    caPem: string,
    private readonly token: string,
  ) {
    this.agent = new Agent({ ca: caPem, keepAlive: true, maxSockets: 32 });
  }

  /** Returns the response whatever its status. A PATCH is a merge patch unless `contentType` says otherwise. */
  async send(method: string, path: string, body?: unknown, contentType?: string): Promise<AdminReply> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': contentType ?? (method === 'PATCH' ? 'application/merge-patch+json' : 'application/json'),
      'content-length': Buffer.byteLength(payload),
    };
    const outgoing = request(new URL(path, this.server), { method, headers, agent: this.agent }).end(payload);
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    const reply = await text(response);
    const isJson = response.headers['content-type']?.startsWith('application/json') === true;
    return { status: response.statusCode ?? 0, body: isJson ? JSON.parse(reply) : reply };
  }

  /** Returns the body, and throws on any status but 2xx. */
  async request<Body = unknown>(method: string, path: string, body?: unknown, contentType?: string): Promise<Body> {
    const reply = await this.send(method, path, body, contentType);
    if (reply.status >= 300) throw new Error(`${method} ${path}: ${JSON.stringify(reply.body)}`);
    return reply.body as Body;
  }

  /** Creates or updates each object in turn, by server-side apply. Status is not written. */
  async apply(...objects: readonly object[]): Promise<void> {
    for (const object of objects) {
      const path = `${await this.pathOf(object)}?fieldManager=lab&force=true`;
      await this.request('PATCH', path, object, 'application/apply-patch+yaml');
    }
  }

  /** The object's own path. A namespaced one with no namespace is in `default`. */
  async pathOf(object: object): Promise<string> {
    const { apiVersion, kind, metadata } = object as Appliable;
    const root = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const list = this.discovered.get(root) ?? (await this.request<ResourceList>('GET', root));
    this.discovered.set(root, list);
    const resource = list.resources.find((candidate) => candidate.kind === kind && !candidate.name.includes('/'));
    if (!resource) throw new Error(`${apiVersion} has no kind ${kind}`);
    const scope = resource.namespaced ? `/namespaces/${metadata.namespace ?? 'default'}` : '';
    return `${root}${scope}/${resource.name}/${metadata.name}`;
  }

  close(): void {
    this.agent.destroy();
  }
}
