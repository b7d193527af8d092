// Serves /healthz, /readyz and /metrics.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Server } from 'node:http';
import { messageOf } from '../api/problems.ts';
import type { Metrics } from './metrics.ts';

export interface HealthOptions {
  readonly port: number;
  /** Every address unless given. */
  readonly host?: string;
  readonly isReady: () => boolean;
  readonly metrics: Metrics;
}

interface Answer {
  readonly status: number;
  readonly body: string;
  readonly type?: string;
}

export async function serveHealth(options: HealthOptions): Promise<Server> {
  const server = createServer((request, response) => {
    void answer(request.url?.split('?')[0], options)
      .catch((error): Answer => ({ status: 500, body: `${messageOf(error)}\n` }))
      .then(({ status, body, type = 'text/plain' }) => response.writeHead(status, { 'content-type': type }).end(body));
  });
  try {
    await once(server.listen(options.port, options.host), 'listening');
  } catch (error) {
    throw new Error(`cannot serve health and metrics: ${messageOf(error)}; choose another --port`);
  }
  return server;
}

async function answer(path: string | undefined, { isReady, metrics }: HealthOptions): Promise<Answer> {
  switch (path) {
    case '/healthz':
      return { status: 200, body: 'ok\n' };
    case '/readyz':
      return isReady() ? { status: 200, body: 'ok\n' } : { status: 503, body: 'starting or stopping\n' };
    case '/metrics':
      return { status: 200, body: await metrics.render(), type: metrics.contentType };
    default:
      return { status: 404, body: 'not found; try /healthz, /readyz or /metrics\n' };
  }
}
