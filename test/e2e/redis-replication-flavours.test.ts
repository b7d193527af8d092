// Redis and FalkorDB, outside addresses, the exporter, and replicas without Sentinel.
import { expect, test } from 'vitest';
import { ConfigMap, Secret, Service } from '../../src/api/core.ts';
import {
  accountOf,
  changeComponent,
  createCluster,
  deleteCluster,
  editComponent,
  podsOf,
  restartComponent,
  untilMessage,
  untilPhase,
} from '../support/clusters.ts';
import { expectPasswordsHidden } from '../support/credentials.ts';
import { useNamespace } from '../support/namespace.ts';
import { deletePod, logsOf, runInPod } from '../support/pods.ts';
import { expectNoWriteLost, stopCluster } from '../support/redis-checks.ts';
import {
  cli,
  cliAs,
  knowledgeOf,
  primaryOf,
  replicationSpec,
  settingOf,
  standaloneSpec,
  startRedisWriter,
} from '../support/redis.ts';
import { client } from '../support/sandbox.ts';

const namespace = useNamespace('redis-flavours');
const at = (name) => ({ namespace, name });

async function running(name, spec) {
  await createCluster(at(name), spec);
  await untilPhase(at(name));
  return at(name);
}

test('with NodePort services Sentinel gives outside addresses, also after a hand-over in Redis 6.2 under Sentinel 7', async () => {
  const exposed = (name, serviceVersion) => ({
    serviceVersion,
    services: [{ name, serviceType: 'NodePort', podService: true }],
  });
  const servers = { replicas: 2, ...exposed('redis-advertised', '6.2.22') };
  const cluster = await running('out', replicationSpec('redis', servers, exposed('sentinel-advertised', '7.0.6')));
  const [{ status }] = await podsOf(cluster);
  const outside = async (name) => `${status.hostIP}:${(await client.get(Service, at(name))).spec.ports[0].nodePort}`;
  const [first, second] = await Promise.all([0, 1].map((n) => outside(`out-redis-redis-advertised-${n}`)));
  const peers = await Promise.all([1, 2].map((n) => outside(`out-redis-sentinel-sentinel-advertised-${n}`)));
  const known = () => knowledgeOf(at('out-redis-sentinel-0'), 'out-redis');
  expect(await known()).toEqual({ primary: first, replicas: [second], peers: peers.toSorted(), quorum: 2 });

  const { password } = await accountOf(cluster, 'redis', 'keelson');
  const log = await logsOf(at('out-redis-sentinel-0'));
  expect([log.includes('auth-pass'), log.includes(password)]).toEqual([true, false]);

  const writer = await startRedisWriter(cluster, 'redis');
  await deletePod(at('out-redis-0'));
  await expect.poll(known).toMatchObject({ primary: second, replicas: [first] });
  await untilPhase(cluster);
  const [host, port] = second.split(':');
  expect(await cli(at('out-redis-0'), '-h', host, '-p', port, 'role')).toMatch(/^master/);
  await expectNoWriteLost(cluster, writer, 0, 'redis');
  await writer.stop();

  // A primary that hangs is replaced by Sentinel alone.
  await cli(at('out-redis-1'), 'client', 'pause', '20000', 'all');
  await expect.poll(known).toMatchObject({ primary: first });
  await deleteCluster(cluster);
});

test('replicas without Sentinel roll without losing a write, on Redis 7 and with passwords that need quoting', async () => {
  const password = 'a "b" \\n $(c) #\'';
  await client.create(Secret, { apiVersion: 'v1', kind: 'Secret', metadata: at('odd'), stringData: { password } });
  const systemAccounts = ['default', 'keelson'].map((name) => ({ name, secretRef: { name: 'odd' } }));
  const cluster = await running('pair', standaloneSpec('redis', { replicas: 2, systemAccounts }));
  const writer = await startRedisWriter(cluster, 'redis');
  await restartComponent(cluster);
  expect(await cliAs(await primaryOf(cluster, 'redis'), 'default', password, 'ping')).toBe('PONG');
  await expectNoWriteLost(cluster, writer, 0, 'redis');
  await writer.stop();
  await deleteCluster(cluster);
});

test('a standalone FalkorDB reads its extra config, exports metrics, and keeps its graph through a restart', async () => {
  const data = { 'redis.conf': 'slowlog-max-len 77\n' };
  await client.create(ConfigMap, { apiVersion: 'v1', kind: 'ConfigMap', metadata: at('extra'), data });
  const volumes = [{ name: 'falkordb-config-extra', configMap: { name: 'extra' } }];
  const cluster = await running('graph', standaloneSpec('falkordb', { replicas: 1, disableExporter: false, volumes }));
  const pod = at('graph-falkordb-0');
  const inServer = (...command) => runInPod(pod, command, { container: 'falkordb' });
  await inServer('redis-cli', 'graph.query', 'g', "CREATE (:Person {name: 'Ada'})-[:KNOWS]->(:Person {name: 'Bo'})");
  const scrape = 'exec 3<>/dev/tcp/127.0.0.1/9121; printf "GET /metrics HTTP/1.0\\r\\n\\r\\n" >&3; cat <&3';
  expect(await inServer('bash', '-c', scrape)).toMatch(/^redis_up 1$/m);
  await expectPasswordsHidden(cluster, 'redis_exporter');

  await editComponent(cluster, { disableExporter: true });
  await untilPhase(cluster);
  expect((await podsOf(cluster))[0].spec.containers).toHaveLength(1);
  expect(await settingOf(pod, 'slowlog-max-len')).toBe('77');
  expect(await cli(pod, 'graph.query', 'g', 'MATCH ()-[:KNOWS]->(p) RETURN p.name')).toMatch(/^Bo$/m);
  await deleteCluster(cluster);
});

test('a server whose log is switched on while it is stopped keeps the data of its snapshot', async () => {
  const logging = (appendonly) => ({ configs: [{ name: 'valkey-replication-config', variables: { appendonly } }] });
  const cluster = await running('lone', standaloneSpec('valkey', { replicas: 1 }));
  await changeComponent(cluster, logging('no'));
  await cli(at('lone-valkey-0'), 'set', 'key', 'kept');
  await stopCluster(cluster);
  await changeComponent(cluster, { ...logging('yes'), stop: undefined });
  expect(await cli(at('lone-valkey-0'), 'get', 'key')).toBe('kept');
  await deleteCluster(cluster);
});

test('twemproxy is refused by name', async () => {
  await createCluster(at('proxy'), { ...replicationSpec('redis'), topology: 'replication-twemproxy' });
  await untilMessage(at('proxy'), /no topology "replication-twemproxy"/);
  expect(await podsOf(at('proxy'))).toEqual([]);
});
