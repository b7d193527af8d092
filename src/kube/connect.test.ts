import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { connect } from './connect.ts';

const directory = mkdtempSync(join(tmpdir(), 'keelson-kubeconfig-'));
afterAll(() => rmSync(directory, { recursive: true }));
afterEach(() => vi.unstubAllEnvs());

function file(name, content) {
  writeFileSync(join(directory, name), content);
  return join(directory, name);
}

const config = ({ cluster = 'server: "https://127.0.0.1:1"', user = 'token: one' } = {}) => `
current-context: one
contexts: [{name: one, context: {cluster: main, user: me}}]
clusters: [{name: main, cluster: {${cluster}}}]
users: [{name: me, user: {${user}}}]
`;

test('of the files in KUBECONFIG, the first to name a thing wins and missing ones are skipped', async () => {
  const second = `
current-context: two
contexts: [{name: two, context: {cluster: main, namespace: apps}}]
clusters: [{name: main, cluster: {server: "https://127.0.0.1:2"}}]`;
  const paths = [join(directory, 'missing'), file('empty', ''), file('first', config()), file('second', second)];
  vi.stubEnv('KUBECONFIG', paths.join(delimiter));
  expect(await connect()).toMatchObject({ namespace: 'default', inCluster: false });
  const chosen = await connect({ context: 'two' });
  expect([chosen.namespace, chosen.endpoint.server.port]).toEqual(['apps', '1']);
});

test('CRLF and a byte-order mark change nothing', async () => {
  const { endpoint } = await connect({
    kubeconfig: file('windows', `\uFEFF${config().trim().replaceAll('\n', '\r\n')}`),
  });
  expect(await endpoint.credentials.current()).toEqual({ authorization: 'Bearer one' });
});

test("a kubeconfig that is named but missing never gives way to the pod's own cluster", async () => {
  vi.stubEnv('KUBERNETES_SERVICE_HOST', '127.0.0.1');
  vi.stubEnv('KUBECONFIG', join(directory, 'missing'));
  await expect(connect()).rejects.toThrow(/found no kubeconfig at .*missing/);
  await expect(connect({ kubeconfig: join(directory, 'absent') })).rejects.toThrow(
    /cannot read the kubeconfig .*absent/,
  );
});

test.each([
  [
    config({ cluster: 'server: "https://127.0.0.1:1", proxy-url: "http://127.0.0.1:2"' }),
    'cluster "main": proxy-url is not supported',
  ],
  [config({ user: 'token: one, as: someone' }), 'user "me": as is not supported'],
  [config({ user: 'auth-provider: {name: oidc}' }), 'auth-provider is not supported; use an exec'],
  [config({ user: 'client-key-data: a2V5' }), 'must be given together'],
  [config({ cluster: 'server: "localhost:1"' }), 'server "localhost:1" is not a URL'],
  [config().replace('current-context: one', 'current-context: gone'), 'there is no context "gone"; choose one'],
  [config().replace('current-context: one', ''), 'no current-context is set'],
  ['just words', 'it is not a YAML mapping'],
])('a kubeconfig that cannot be honoured says why (%#)', async (content, message) => {
  await expect(connect({ kubeconfig: file('bad', content) })).rejects.toThrow(message);
});

test('a syntax error does not quote the file, which holds credentials', async () => {
  const error = await connect({ kubeconfig: file('broken', 'token: hush: hush') }).catch((thrown) => thrown);
  expect(error.message).toMatch(/cannot read the kubeconfig .*broken: .* at character 8/);
  expect(error.message).not.toContain('hush');
});

test('a token file is read again after a minute', async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  file('token', 'old\n');
  const { credentials } = (await connect({ kubeconfig: file('rotating', config({ user: 'tokenFile: token' })) }))
    .endpoint;
  expect((await credentials.current()).authorization).toBe('Bearer old');
  file('token', 'new\n');
  vi.advanceTimersByTime(61_000);
  expect((await credentials.current()).authorization).toBe('Bearer new');
});
