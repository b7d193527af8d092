// Certificates as real servers and verifying clients see them. In each group, a test starts where the last one ended.
import { X509Certificate } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ConfigMap, Pod, Secret } from '../../src/api/core.ts';
import { dataOf } from '../../src/controllers/tls/secrets.ts';
import { createAuthority, issue } from '../../src/controllers/tls/x509.ts';
import { secure } from '../../src/engines/tls.ts';
import { dialerFor } from '../../src/kube/dial.ts';
import { kubeconfigPath } from '../../src/sandbox/index.ts';
import {
  accountOf,
  changeComponent,
  createCluster,
  deleteCluster,
  editComponent,
  incarnationsOf,
  podsOf,
  untilMessage,
  untilPhase,
  waitOn,
} from '../support/clusters.ts';
import { startKeelson } from '../support/keelson.ts';
import { useNamespace } from '../support/namespace.ts';
import { startNodeWriter } from '../support/node-writer.ts';
import { usePlainDefinition } from '../support/plain.ts';
import { logsOf, runInPod, tryInPod } from '../support/pods.ts';
import { expectAgreement, untilAgreement } from '../support/redis-checks.ts';
import { checkOf, FOUR_SHARDS, reshard, shardedSpec, startClient } from '../support/redis-cluster.ts';
import { cli, membersOf, replicationSpec } from '../support/redis.ts';
import { requestsFor } from '../support/requests.ts';
import { client } from '../support/sandbox.ts';

const files = { caFile: 'ca.pem', certFile: 'cert.pem', keyFile: 'key.pem' };
const componentDef = usePlainDefinition('tls-web', {
  tls: { volumeName: 'tls', mountPath: '/certs', defaultMode: 0o440, ...files },
});
const namespace = useNamespace('tls');
const at = (name) => ({ namespace, name });
const trustOf = async ({ name }) => (await client.get(ConfigMap, at(`${name}-ca`))).data['ca.crt'];

/** The writes that failed for another reason than a slow machine. */
const refusalsOf = async ({ pod }) =>
  (await logsOf(pod)).split('\n').filter((line) => /^failed(?!.*(no answer|timed out))/.test(line));

/** Enough to build an image on a fresh machine. */
const patiently = { seconds: 500 };

/** When the certificates end that the servers show on a new connection, which must verify against `ca`. */
async function endsAt(cluster, component, port, ca, host = 'localhost') {
  const ask = async (pod) => {
    const signal = AbortSignal.timeout(10_000);
    const socket = await secure(await dialerFor(client)(pod, port, signal), { ca, former: [] }, host, signal);
    const { valid_to: end } = socket.getPeerCertificate();
    socket.destroy();
    return Date.parse(end);
  };
  return [...new Set(await Promise.all((await podsOf(cluster, component)).map(ask)))];
}

describe('Valkey with Sentinel, and certificates that Keelson issues', () => {
  const cluster = at('db');
  const server = (ordinal) => at(`db-valkey-${ordinal}`);
  let ca, writer, firstEnds;

  beforeAll(async () => {
    const tls = { tls: true, issuer: { name: 'KubeBlocks' } };
    const servers = { ...tls, issuer: { lifetime: '45s' }, replicas: 2, disableExporter: false };
    await createCluster(cluster, replicationSpec('valkey', servers, tls));
    await untilPhase(cluster, 'Running', patiently);
    ca = await trustOf(cluster);
    writer = await startNodeWriter(at('writer'), 'redis-sentinel-client.ts', {
      CA: ca,
      GROUP: 'db-valkey',
      SENTINEL: 'db-valkey-sentinel-valkey-sentinel',
      SENTINEL_PASSWORD: (await accountOf(cluster, 'valkey-sentinel', 'default')).password,
      PASSWORD: (await accountOf(cluster, 'valkey', 'default')).password,
    });
    firstEnds = await endsAt(cluster, 'valkey', 6379, ca);
    await editComponent(cluster, { issuer: undefined });
  });

  afterAll(async () => {
    await client.delete(Pod, at('writer'));
    await deleteCluster(cluster);
  });

  async function expectNoWriteLost() {
    await writer.untilWriting();
    const keys = (await writer.acknowledged()).map(({ key }) => key);
    for (const member of await membersOf(cluster, 'valkey'))
      await expect
        .poll(async () => (await cli(member, 'smembers', 'written')).split('\n'))
        .toEqual(expect.arrayContaining(keys));
  }

  test('clients get one CA and no key, plain text is refused, and the exporter and `connect` work', async () => {
    await expectAgreement(cluster);
    expect(ca.match(/BEGIN [A-Z ]+/g)).toEqual(['BEGIN CERTIFICATE']);
    expect((await tryInPod(server(0), ['valkey-cli', 'ping'])).output).not.toContain('PONG');
    const scrape = 'exec 3<>/dev/tcp/127.0.0.1/9121; printf "GET /metrics HTTP/1.0\\r\\n\\r\\n" >&3; cat <&3';
    expect(await runInPod(server(0), ['bash', '-c', scrape])).toMatch(/^redis_up 1$/m);
    const { ended } = startKeelson(`cluster connect db -n ${namespace} -- ping`, { KUBECONFIG: kubeconfigPath });
    expect((await ended).stdout).toContain('PONG');
  });

  test('a certificate is renewed before it ends, and no server restarts and no write is refused', async () => {
    const before = await incarnationsOf(cluster);
    await waitOn(cluster, 'a renewal', async () =>
      (await endsAt(cluster, 'valkey', 6379, ca)).every((end) => end > Math.max(...firstEnds)),
    );
    await expectNoWriteLost();
    expect(await refusalsOf(writer)).toEqual([]);
    expect(await incarnationsOf(cluster)).toEqual(before);
  });

  test.runIf(process.env.KEELSON_TEST_LONG)('Sentinels are rolled for theirs', async () => {
    await changeComponent(cluster, { issuer: { lifetime: '30d' } }, 'valkey-sentinel');
    const daysLeft = (end) => Math.round((end - Date.now()) / 86_400_000);
    expect((await endsAt(cluster, 'valkey-sentinel', 26_379, ca)).map(daysLeft)).toEqual([30]);
  });

  test('a switchover loses nothing', async () => {
    const { name } = await untilAgreement(cluster);
    const switchover = [{ componentName: 'valkey', instanceName: name }];
    await requestsFor(client, cluster).run({ type: 'Switchover', switchover });
    expect((await untilAgreement(cluster)).name).not.toBe(name);
    await expectNoWriteLost();
  });

  test('turning TLS off while it runs is refused', async () => {
    await editComponent(cluster, { tls: false });
    await untilMessage(cluster, /tls: cannot be turned on or off while the component runs/);
    await writer.untilWriting();
  });
});

describe('a Redis cluster with a certificate of its own', async () => {
  const cluster = at('shards');
  const host = 'db.example.com';
  const [first, second] = await Promise.all(['first', 'second'].map((name) => createAuthority(name, 86_400)));
  let writer;

  async function provide(ca, signer = ca) {
    const { cert, key } = await issue(signer, { subject: host, names: [host], notAfter: Date.now() + 3_600_000 });
    const data = dataOf({ root: ca.cert, 'tls.crt': cert, 'tls.key': key });
    await client.apply(Secret, { apiVersion: 'v1', kind: 'Secret', metadata: at('mine'), data });
    return Date.parse(new X509Certificate(cert).validTo);
  }

  afterAll(async () => {
    await client.delete(Pod, at('shards-client'));
    await deleteCluster(cluster);
  });

  test('waits for a Secret that works, and says what is wrong', async () => {
    const spec = shardedSpec('redis-cluster', '7.2.4');
    const issuer = { name: 'UserProvided', secretRef: { name: 'mine', ca: 'root' } };
    Object.assign(spec.shardings[0].template, { tls: true, issuer });
    await provide(first, second);
    await createCluster(cluster, spec);
    await untilMessage(cluster, /spec.issuer: Secret \S+mine: the certificate does not descend from/);
    expect(await podsOf(cluster)).toEqual([]);
    await provide(first);
    await untilPhase(cluster, 'Running', patiently);
  });

  test('follows the Secret to another CA with no restart and no refused write, and then moves slots', async () => {
    writer = await startClient(cluster, 1000, first.cert + second.cert);
    const before = await incarnationsOf(cluster);
    const end = await provide(second);
    await waitOn(cluster, 'the old CA to be dropped', async () => (await trustOf(cluster)) === second.cert);
    expect(await endsAt(cluster, undefined, 6379, second.cert, host)).toEqual([end]);
    expect(await refusalsOf(writer)).toEqual([]);

    await reshard(cluster, 4);
    expect(await checkOf(cluster)).toEqual(FOUR_SHARDS);
    expect(await writer.missing()).toEqual([]);
    expect(await incarnationsOf(cluster)).toMatchObject(before);
  });
});

test("an addon's pods find the files under its names, and are rolled for a renewal but not for scaling", async () => {
  const cluster = at('web');
  const served = async () => new X509Certificate(await runInPod(at('web-web-0'), ['cat', '/certs/cert.pem']));
  await createCluster(cluster, { componentSpecs: [{ name: 'web', componentDef, tls: true }] });
  await untilPhase(cluster);
  expect(await runInPod(at('web-web-0'), ['ls', '/certs'])).toBe('ca.pem\ncert.pem\nkey.pem\n');
  expect((await served()).checkHost(`web-web-9.web-web-headless.${namespace}.svc.cluster.local`)).toBeDefined();
  const before = await incarnationsOf(cluster);
  await changeComponent(cluster, { replicas: 2 });
  expect(await incarnationsOf(cluster)).toMatchObject(before);

  await changeComponent(cluster, { issuer: { lifetime: '1d' } });
  expect(await incarnationsOf(cluster)).not.toMatchObject(before);
  expect(Date.parse((await served()).validTo) - Date.now()).toBeLessThan(86_400_000);

  await deleteCluster(cluster);
  const left = async () =>
    (await client.list(Secret, { namespace })).filter(({ metadata }) => metadata.name.startsWith('web-'));
  await expect.poll(left).toEqual([]);
});
