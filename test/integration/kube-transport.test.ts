// How the client copes with what a real API server will not do on demand, against a scripted one on loopback.
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import * as http from 'node:http';
import * as http2 from 'node:http2';
import * as https from 'node:https';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { afterAll, afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { ConfigMap } from '../../src/api/core.ts';
import { connect } from '../../src/kube/connect.ts';
import { writeCertificate, writeKubeconfig } from '../support/api-server.ts';

const directory = mkdtempSync(join(tmpdir(), 'keelson-transport-'));
writeCertificate(directory);
const keys = { cert: readFileSync(join(directory, 'cert.pem')), key: readFileSync(join(directory, 'key.pem')) };
afterAll(() => rmSync(directory, { recursive: true }));
afterEach(() => vi.useRealTimers());

const protocols = {
  'HTTP/2': ['https', () => http2.createSecureServer(keys)],
  'HTTP/1.1': ['https', () => https.createServer(keys)],
  'plain HTTP': ['http', () => http.createServer()],
};

async function serve(handle, protocol = 'HTTP/2', prefix = '') {
  const [scheme, create] = protocols[protocol];
  const seen = { requests: 0, connections: 0 };
  const server = create()
    .on('connection', () => seen.connections++)
    .on('request', (request, response) => handle(request, response, ++seen.requests))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  const cluster = {
    server: `${scheme}://127.0.0.1:${server.address().port}${prefix}`,
    'certificate-authority': 'cert.pem',
  };
  const client = await connect({
    kubeconfig: writeKubeconfig(join(directory, 'config'), cluster, { token: 'secret' }),
  });
  onTestFinished(() => {
    client.close();
    server.close();
  });
  return { client, seen };
}

const object = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } };
const answer = (response) => response.end(JSON.stringify(object));

test.each(Object.keys(protocols))(
  "%s carries the server's path prefix, the token and a delete's body",
  async (protocol) => {
    let received;
    const handle = async (request, response) => {
      received = [request.url, request.headers.authorization, (await json(request)).preconditions];
      answer(response);
    };
    const { client, seen } = await serve(handle, protocol, '/clusters/one/');
    await client.delete(ConfigMap, { name: 'a' }, { uid: 'é' });
    expect(received).toEqual(['/clusters/one/api/v1/namespaces/default/configmaps/a', 'Bearer secret', { uid: 'é' }]);
    const { connections } = seen;
    await client.delete(ConfigMap, { name: 'a' });
    expect(seen.connections).toBe(connections);
  },
);

test.each(Object.keys(protocols))('over %s, a deadline covers both the headers and the body', async (protocol) => {
  const { client } = await serve((request, response) => request.url === '/body' && response.write('{'), protocol);
  for (const path of ['/headers', '/body']) {
    await expect(client.request({ path, timeoutMs: 200 })).rejects.toThrow('did not answer within 0.2 s');
  }
});

test('a connection on which a deadline was missed is not used again', async () => {
  const { client, seen } = await serve((request, response) => request.url === '/silent' || answer(response));
  await client.get(ConfigMap, { name: 'a' });
  await expect(client.request({ path: '/silent', timeoutMs: 50 })).rejects.toThrow('did not answer');
  await client.get(ConfigMap, { name: 'a' });
  expect(seen.connections).toBe(2);
});

test('a burst shares one connection, with at most 32 requests in flight', async () => {
  const held = [];
  let most = 0;
  const { client, seen } = await serve((_request, response, count) => {
    most = Math.max(most, held.push(response));
    if (held.length >= 32 || count === 320) setImmediate(() => held.splice(0).forEach(answer));
  });
  await Promise.all(Array.from({ length: 320 }, () => client.get(ConfigMap, { name: 'a' })));
  expect([most, seen.connections]).toEqual([32, 1]);
});

test('a 429 is sent again after Retry-After, or reported if that is past the deadline', async () => {
  const { client, seen } = await serve((_request, response, count) => {
    if (count === 2) return answer(response);
    return response.writeHead(429, { 'retry-after': count === 1 ? '1' : '60' }).end('Too many requests');
  });
  expect(await client.create(ConfigMap, object)).toEqual(object);
  await expect(client.create(ConfigMap, object)).rejects.toMatchObject({ code: 429, message: 'Too many requests' });
  expect(seen.requests).toBe(3);
});

test('after GOAWAY, a request under way finishes and the next takes a new connection', async () => {
  const { client, seen } = await serve((request, response) => {
    request.stream.session.close();
    setImmediate(() => answer(response));
  });
  for (let i = 0; i < 3; i++) expect(await client.create(ConfigMap, object)).toEqual(object);
  expect(seen).toEqual({ requests: 3, connections: 3 });
});

test('when the connection drops, a read is sent again and a write is not', async () => {
  const { client, seen } = await serve((request, response, count) =>
    count === 2 ? answer(response) : request.stream.session.destroy(),
  );
  expect(await client.get(ConfigMap, { name: 'a' })).toEqual(object);
  await expect(client.create(ConfigMap, object)).rejects.toThrow('cannot reach the API server');
  expect(seen.requests).toBe(3);
});

test('a write that the server refused unread is sent again', async () => {
  const { client } = await serve((request, response, count) =>
    count === 1 ? request.stream.close(http2.constants.NGHTTP2_REFUSED_STREAM) : answer(response),
  );
  expect(await client.create(ConfigMap, object)).toEqual(object);
});

test('a watch whose connection stops answering pings fails', async () => {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const { client } = await serve((_request, response) =>
    response.write(`${JSON.stringify({ type: 'ADDED', object })}\n`),
  );
  const watch = client.watch(ConfigMap);
  await watch.next();
  const next = watch.next();
  // No answer can arrive while the clock moves, since the event loop stands still.
  vi.advanceTimersByTime(30_000);
  await expect(next).rejects.toThrow('stopped answering pings');
});

test('a watch joins events that are split anywhere, and drops one that is cut short', async () => {
  const event = { type: 'ADDED', object: { ...object, data: { text: 'é' } } };
  const { client } = await serve(async (_request, response) => {
    for (const byte of Buffer.from(`${JSON.stringify(event)}\n{"type":"DEL`)) {
      await new Promise((resolve) => response.write(Buffer.of(byte), resolve));
    }
    response.end();
  });
  expect(await Array.fromAsync(client.watch(ConfigMap))).toEqual([event]);
});

test('a list asks for gzip, and reads it', async () => {
  const { client } = await serve((request, response) => {
    const page = gzipSync(JSON.stringify({ metadata: {}, items: [object] }));
    response.writeHead(200, { 'content-encoding': request.headers['accept-encoding'] }).end(page);
  });
  expect(await client.list(ConfigMap)).toEqual([object]);
});

test('logs come as a stream, with their options in the query', async () => {
  const { client } = await serve((request, response) => response.end(request.url));
  const logs = await client.logs({ name: 'a' }, { container: 'main', tailLines: 0, follow: true });
  expect(await text(logs)).toBe('/api/v1/namespaces/default/pods/a/log?container=main&tailLines=0&follow=true');
});
