// Stackable's kinds against a real API server with no nodes: installing beside its operators, and what needs no ZooKeeper.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Claim, ConfigMap, Secret, Service } from '../../src/api/core.ts';
import { crdOf } from '../../src/api/crd.ts';
import { Cluster, ComponentDefinition } from '../../src/api/kinds.ts';
import { AuthenticationClass, SecretClass, ZookeeperCluster, ZookeeperZnode } from '../../src/api/stackable-kinds.ts';
import { STACKABLE_SERVED } from '../../src/api/stackable-served.ts';
import { Crd, installCrds } from '../../src/cli/install-crds.ts';
import { runControllers } from '../../src/controllers/run.ts';
import { podSelector } from '../../src/controllers/stackable/metadata.ts';
import { dataOf } from '../../src/controllers/tls/secrets.ts';
import { createAuthority, issue } from '../../src/controllers/tls/x509.ts';
import { connect } from '../../src/kube/connect.ts';
import { startApiServer } from '../support/api-server.ts';

let server;
let client;
let stopOperator;
const logged = [];

async function restartOperator() {
  await stopOperator?.();
  const stopping = new AbortController();
  const note = (...parts) => logged.push(JSON.stringify(parts));
  const log = { debug() {}, info: note, warn: note, error: note };
  const running = runControllers({ client, log, clusterDomain: 'cluster.local', signal: stopping.signal });
  stopOperator = () => (stopping.abort(), running);
}

beforeAll(async () => {
  server = await startApiServer();
  client = await connect({ kubeconfig: server.kubeconfig });
});
afterAll(async () => {
  await stopOperator?.();
  await server?.stop();
});

const at = (name) => ({ namespace: 'default', name });
const create = (kind, name, fields) =>
  client.create(kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata: at(name), ...fields });
const createZookeeper = (name, roleConfig, replicas) =>
  create(ZookeeperCluster, name, {
    spec: { image: { productVersion: '3.9.5' }, servers: { roleConfig, roleGroups: { a: { replicas } } } },
  });
const messageOf = (kind, name, type) => async () =>
  (await client.get(kind, at(name))).status?.conditions?.find((one) => one.type === type).message;
const [zookeepers, , secretClasses] = STACKABLE_SERVED.map(crdOf).map((crd) => ({
  ...crd,
  metadata: { name: crd.metadata.name },
}));

test("beside Stackable's ZooKeeper operator, Keelson installs none of its kinds, and runs without them", async () => {
  await client.create(Crd, zookeepers);
  await installCrds(client);
  const installed = (await client.list(Crd)).filter(({ spec }) => spec.group.endsWith('stackable.tech'));
  expect(installed.map(({ metadata }) => [metadata.name, metadata.labels])).toEqual([
    [zookeepers.metadata.name, undefined],
  ]);

  await restartOperator();
  await expect.poll(() => client.get(ComponentDefinition, { name: 'zookeeper-keelson' })).toBeDefined();
  expect(logged.join()).toContain("Stackable's kinds are not served");
});

test("beside only its secret operator, Keelson leaves that one's CRD and serves the rest", async () => {
  await client.delete(Crd, zookeepers.metadata);
  await expect.poll(() => client.get(Crd, zookeepers.metadata)).toBeUndefined();
  await client.create(Crd, secretClasses);
  await installCrds(client);
  expect((await client.get(Crd, secretClasses.metadata)).metadata.labels).toBeUndefined();

  await restartOperator();
  await createZookeeper('zk', { listenerClass: 'external-stable' });
  await expect.poll(() => client.get(Cluster, at('zk'))).toBeDefined();
});

test("discovery follows the load balancer's addresses, and its hash changes with them alone", async () => {
  const hosts = async () => (await client.get(ConfigMap, at('zk')))?.data.ZOOKEEPER_HOSTS;
  const statusOf = async () => (await client.get(ZookeeperCluster, at('zk'))).status;
  await expect.poll(hosts).toBe('');
  await expect.poll(async () => (await statusOf())?.discoveryHash).toMatch(/^\d+$/);
  const { discoveryHash: empty } = await statusOf();

  const status = { loadBalancer: { ingress: [{ hostname: 'lb.example' }, { ip: '2001:db8::1' }] } };
  await client.patch(Service, at('zk-server'), { status }, { subresource: 'status' });
  await expect.poll(hosts).toBe('[2001:db8::1]:2282,lb.example:2282');
  await expect.poll(async () => (await statusOf()).discoveryHash).not.toBe(empty);
  const { discoveryHash } = await statusOf();

  await client.patch(ConfigMap, at('zk'), { metadata: { annotations: { touched: 'yes' } } });
  const { metadata } = await client.patch(ZookeeperCluster, at('zk'), {
    spec: { clusterOperation: { stopped: true } },
  });
  await expect.poll(statusOf).toMatchObject({ observedGeneration: metadata.generation, discoveryHash });
});

test('an invalid edit is reported, and changes nothing', async () => {
  const { spec } = await client.get(Cluster, at('zk'));
  await client.patch(ZookeeperCluster, at('zk'), { spec: { servers: { roleGroups: { b: {} } } } });
  await expect.poll(messageOf(ZookeeperCluster, 'zk', 'Degraded')).toContain('roleGroups.b.config.myidOffset');
  expect((await client.get(Cluster, at('zk'))).spec).toEqual(spec);
});

test("someone else's ConfigMap is not overwritten", async () => {
  const metadata = { ...at('taken'), labels: { 'app.kubernetes.io/instance': 'taken' } };
  await create(ConfigMap, 'taken', { metadata, data: { mine: 'yes' } });
  await createZookeeper('taken');
  await expect
    .poll(messageOf(ZookeeperCluster, 'taken', 'Degraded'))
    .toContain('ConfigMap default/taken already exists');
  expect((await client.get(ConfigMap, at('taken'))).data).toEqual({ mine: 'yes' });
});

test('a new cluster does not start on claims that only some of its servers have', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  await create(Claim, 'data-moved-server-a-0', { spec });
  await createZookeeper('moved', {}, 3);
  await expect.poll(messageOf(ZookeeperCluster, 'moved', 'Degraded')).toContain('there is no data-moved-server-a-1');
  expect(await client.get(Cluster, at('moved'))).toBeUndefined();
});

test('a new cluster does not start on only some of the claims of the one before', async () => {
  const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
  for (const name of ['data-fewer-server-a-0', 'data-fewer-server-b-0', 'listener-fewer-server-a-0'])
    await create(Claim, name, { metadata: { ...at(name), labels: podSelector('fewer') }, spec });
  await createZookeeper('fewer');
  await expect
    .poll(messageOf(ZookeeperCluster, 'fewer', 'Degraded'))
    .toContain('would use data-fewer-server-b-0, which');
});

test("a SecretClass's CA from before is renewed by Keelson, and an intermediate admits no clients", async () => {
  const root = await createAuthority('root', 86_400);
  const middle = await issue(root, { subject: 'middle', notAfter: Date.now() + 3_600_000 });
  await create(Secret, 'old-ca', {
    data: dataOf({ '0.ca.crt': middle.cert, '0.ca.key': middle.key, 'root.crt': root.cert }),
  });
  const [metadata, ca] = [{ name: 'old' }, { secret: at('old-ca'), autoGenerate: true }];
  await create(SecretClass, 'old', { metadata, spec: { backend: { autoTls: { ca } } } });
  await create(AuthenticationClass, 'old', { metadata, spec: { provider: { tls: { clientCertSecretClass: 'old' } } } });
  await createZookeeper('guarded');
  const clusterConfig = { authentication: [{ authenticationClass: 'old' }] };
  await client.patch(ZookeeperCluster, at('guarded'), { spec: { clusterConfig } });
  await expect.poll(messageOf(ZookeeperCluster, 'guarded', 'Degraded')).toContain('its CA is an intermediate');
  expect((await client.get(Secret, at('old-ca'))).metadata.annotations).toEqual({
    'keelson.dev/authority-lifetime': '365d',
  });
});

test("a ZookeeperZnode is refused another's path, and its deletion waits only while its cluster exists", async () => {
  const spec = { clusterRef: { name: 'zk' } };
  const [one] = await Promise.all(['one', 'two'].map((name) => create(ZookeeperZnode, name, { spec })));
  await expect.poll(messageOf(ZookeeperZnode, 'one', 'Available')).toContain('to have a leader');
  const status = { znodePath: `/znode-${one.metadata.uid}` };
  await client.patch(ZookeeperZnode, at('two'), { status }, { subresource: 'status' });
  await expect.poll(messageOf(ZookeeperZnode, 'two', 'Available')).toContain('overlaps the node of ZookeeperZnode one');

  await client.delete(ZookeeperZnode, at('one'));
  await expect.poll(messageOf(ZookeeperZnode, 'one', 'Available')).toContain('Waiting to delete');
  await client.delete(ZookeeperCluster, at('zk'));
  await expect.poll(() => client.get(ZookeeperZnode, at('one'))).toBeUndefined();
});
