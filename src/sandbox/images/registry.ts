// The registry that answers every pull in the sandbox. A pull waits while its image is built, so no pod backs off.
import { createReadStream, existsSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { blobPath, manifestType, readTag } from './store.ts';

const route = /^\/v2\/(?<repository>.+)\/(?<type>manifests|blobs)\/(?:(?<digest>sha256:[0-9a-f]{64})|(?<tag>[\w.-]+))$/;

/** `build` stores and tags an image, given its full reference. */
export function createRegistry(build: (reference: string) => Promise<void>): Server {
  const builds = new Map<string, Promise<void>>();

  async function resolve(reference: string): Promise<string | undefined> {
    const known = await readTag(reference);
    if (known) return known;
    await builds.getOrInsertComputed(reference, () => build(reference).finally(() => builds.delete(reference)));
    return readTag(reference);
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url ?? '/', 'http://registry');
    const { repository, type, tag, digest: asked } = route.exec(url.pathname)?.groups ?? {};
    // containerd names the registry that it meant in `ns`.
    const digest = tag ? await resolve(`${url.searchParams.get('ns')}/${repository}:${tag}`) : asked;
    if (!digest || !existsSync(blobPath(digest))) {
      response.writeHead(404).end();
      return;
    }
    response.writeHead(200, {
      'content-type': type === 'manifests' ? manifestType : 'application/octet-stream',
      'content-length': (await stat(blobPath(digest))).size,
      'docker-content-digest': digest,
    });
    if (request.method === 'HEAD') response.end();
    else await pipeline(createReadStream(blobPath(digest), { highWaterMark: 1 << 20 }), response);
  }

  return createServer((request, response) => {
    serve(request, response).catch((error: Error) => {
      if (response.headersSent) response.destroy();
      // The status line is the only part of the answer that reaches the pod's events.
      else response.writeHead(400, error.message.replaceAll(/[^ -~]/g, ' ').slice(0, 500)).end();
    });
  });
}
