// Dialling and exec, against a WebSocket server on loopback that plays the kubelet's part.
import { once } from 'node:events';
import { createServer } from 'node:net';
import { PassThrough, Readable, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { Client } from './client.ts';
import { fixedCredentials } from './credentials.ts';
import { dialerFor } from './dial.ts';
import { exec } from './exec.ts';

const pod = { metadata: { namespace: 'apps', name: 'a' }, status: { podIP: '127.0.0.1' } };
const { signal } = new AbortController();

async function listening(server) {
  await once(server, 'listening');
  onTestFinished(() => server.close());
  return server.address().port;
}

async function clientOf(play, inCluster = false) {
  const sockets = new WebSocketServer({ host: '127.0.0.1', port: 0 }).on('connection', (socket, request) => {
    const say = (channel, data) => socket.send(Buffer.concat([Buffer.of(channel), Buffer.from(data)]));
    play({ socket, say, url: request.url });
  });
  const server = new URL(`http://127.0.0.1:${await listening(sockets)}/prefix`);
  return new Client({ server, tls: {}, credentials: fixedCredentials({}), namespace: 'default', inCluster });
}

test("a pod's address is dialled from inside the cluster, and never from outside", async () => {
  const port = await listening(createServer((socket) => socket.end('direct')).listen(0, '127.0.0.1'));
  const forward = ({ socket, say, url }) => {
    for (const channel of [0, 1]) say(channel, [0, 0]);
    say(0, url);
    socket.close();
  };
  const answer = async (inCluster) => text(await dialerFor(await clientOf(forward, inCluster))(pod, port, signal));
  expect(await answer(true)).toBe('direct');
  expect(await answer(false)).toBe(`/prefix/api/v1/namespaces/apps/pods/a/portforward?ports=${port}`);
});

test('a pod without an address is an error, and not the local host', async () => {
  const dial = dialerFor(await clientOf(() => {}, true));
  await expect(dial({ metadata: pod.metadata }, 1, signal)).rejects.toThrow('pod apps/a has no address yet');
});

test("a forwarded port that is refused fails the stream, in the kubelet's words", async () => {
  const client = await clientOf(({ say }) => {
    for (const channel of [0, 1]) say(channel, [0, 0]);
    say(1, 'connection refused');
  });
  await expect(text(await dialerFor(client)(pod, 80, signal))).rejects.toThrow(
    'port 80 of pod apps/a: connection refused',
  );
});

test('exec passes the streams and the end of stdin, and returns the exit code', async () => {
  const client = await clientOf(({ socket, say }) => {
    socket.on('message', (message) => {
      if (message[0] === 0) return say(1, message.subarray(1));
      say(2, `closed ${message[1]}`);
      say(3, JSON.stringify({ status: 'Failure', details: { causes: [{ reason: 'ExitCode', message: '7' }] } }));
      return socket.close();
    });
  });
  const [stdout, stderr] = [new PassThrough(), new PassThrough()];
  expect(
    await exec(client, pod.metadata, { command: ['cat'], stdin: Readable.from(['one ', 'two']), stdout, stderr }),
  ).toBe(7);
  expect([await text(stdout.end()), await text(stderr.end())]).toEqual(['one two', 'closed 0']);
});

test('a large write is sent in messages that the server accepts', async () => {
  const sizes = [];
  const client = await clientOf(({ socket }) => socket.on('message', (message) => sizes.push(message.length - 1)));
  const stream = await dialerFor(client)(pod, 80, signal);
  stream.write(Buffer.alloc(2 * 2 ** 20 + 5));
  await expect.poll(() => sizes, { timeout: 20_000 }).toEqual([2 ** 20, 2 ** 20, 5]);
  stream.destroy();
});

test('an exec that is cut off has no exit code', async () => {
  const client = await clientOf(({ socket }) => socket.close());
  await expect(exec(client, pod.metadata, { command: ['true'] })).rejects.toThrow('closed before the command ended');
});

test('an abort ends an exec, even while its output is blocked', async () => {
  const client = await clientOf(({ say }) => say(1, 'blocked'));
  const stop = new AbortController();
  const stdout = new Writable({
    highWaterMark: 1,
    write: () => void setImmediate(() => stop.abort(new Error('enough'))),
  });
  await expect(exec(client, pod.metadata, { command: ['yes'], stdout, signal: stop.signal })).rejects.toThrow('enough');
});
