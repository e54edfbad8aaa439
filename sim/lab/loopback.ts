import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

export interface HttpReply {
  readonly status: number;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
}

export interface LoopbackServer {
  readonly url: string;
  stop(): Promise<void>;
}

type Answer = (request: IncomingMessage, body: string) => Promise<HttpReply>;

export async function serve(answer: Answer): Promise<LoopbackServer> {
  const server = createServer((request, response) => {
    text(request)
      .then((body) => answer(request, body))
      .then(
        ({ status, headers, body }) => response.writeHead(status, headers).end(body),
        (error: unknown) => response.writeHead(500).end(String(error)),
      );
  });
  // A client that reuses a connection just as it is closed would see an unintended fault.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop(): Promise<void> {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}
