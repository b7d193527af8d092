// MongoDB as its official driver shows it. Nothing here uses Keelson's own client, so the two cannot share a mistake.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import type { ComponentSpec } from '../../src/api/cluster.ts';
import { ConfigMap } from '../../src/api/core.ts';
import { trustConfigMapName } from '../../src/api/tls.ts';
import { claimTemplate, type ClusterSpec, getCluster, namesOf, podsOf, waitOn } from './clusters.ts';
import { runInPod, tryInPod } from './pods.ts';
import { client, type Located, uniqueName } from './sandbox.ts';
import { startWriter, type Write, type Writer } from './writer.ts';

const VERSION = '8.0.17';
/** The stand-in's mongosh has the driver among its packages, which starts in a fraction of the shell's time. */
const NODE = [
  'env',
  'NODE_PATH=/usr/lib/mongosh/node_modules',
  '/usr/lib/mongosh/bin/node',
  '--openssl-config=/dev/null',
];

const server = { serviceVersion: VERSION, resources: { limits: { memory: '512Mi' } } };
const stored = { ...server, volumeClaimTemplates: [claimTemplate('data')] };

/** Three members, in a component named `mongodb`. */
export function replicaSetSpec(fields: Partial<ComponentSpec> = {}): ClusterSpec {
  return { clusterDef: 'mongodb-keelson', componentSpecs: [{ name: 'mongodb', replicas: 3, ...stored, ...fields }] };
}

/** One member in each part, with these fields laid over all of them. */
export function shardedSpec(shards: number, fields: Partial<ComponentSpec> = {}): ClusterSpec {
  return {
    clusterDef: 'mongodb-keelson',
    topology: 'sharding',
    componentSpecs: [
      { name: 'mongos', replicas: 1, ...server, ...fields },
      { name: 'config-server', replicas: 1, ...stored, ...fields },
    ],
    shardings: [{ name: 'shard', shards, template: { replicas: 1, ...stored, ...fields } }],
  };
}

export function memberOf({ namespace, name }: Located, ordinal: number, component = 'mongodb'): Located {
  return { namespace, name: `${name}-${component}-${ordinal}` };
}

/** The value of a JavaScript expression, in which `client` is connected to the pod's own server as root. */
export async function evaluate<T>(pod: Located, expression: string): Promise<T> {
  const script = `
    const tlsCAFile = '/etc/pki/tls/ca.crt';
    const client = new (require('mongodb').MongoClient)('mongodb://localhost/?directConnection=true', {
      auth: { username: 'root', password: process.env.MONGODB_ROOT_PASSWORD },
      serverSelectionTimeoutMS: 5000,
      ...(fs.existsSync(tlsCAFile) && { tls: true, tlsCAFile }),
    });
    (async () => ${expression})().then((value) => console.log(JSON.stringify(value ?? null))).finally(() => client.close());`;
  return JSON.parse(await runInPod(pod, [...NODE, '--no-warnings', '--eval', script])) as T;
}

export function command<T>(pod: Located, document: object): Promise<T> {
  return evaluate(pod, `client.db('admin').command(${JSON.stringify(document)})`);
}

export async function settingOf(pod: Located, name: string): Promise<unknown> {
  return (await command<Record<string, unknown>>(pod, { getParameter: 1, [name]: 1 }))[name];
}

export const compatibilityOf = (pod: Located) => settingOf(pod, 'featureCompatibilityVersion');

/** As a router lists them. */
export async function shardsOf(router: Located): Promise<string[]> {
  const { shards } = await command<{ shards: { _id: string; draining?: true }[] }>(router, { listShards: 1 });
  return shards.map(({ _id, draining }) => (draining ? `${_id} (draining)` : _id));
}

const podNameOf = (address: string): string => address.split('.')[0] ?? '';

/** PRIMARY, SECONDARY or the like, by pod name, as the first member that answers sees them. */
export async function statesOf(cluster: Located, component = 'mongodb'): Promise<Record<string, string>> {
  for (const name of namesOf(await podsOf(cluster, component))) {
    const status = await command<{ members: { name: string; stateStr: string }[] }>(
      { ...cluster, name },
      { replSetGetStatus: 1 },
    ).catch(() => undefined);
    if (status) return Object.fromEntries(status.members.map((member) => [podNameOf(member.name), member.stateStr]));
  }
  return {};
}

export function primaryOf(cluster: Located, component?: string): Promise<Located> {
  return waitOn(cluster, 'a primary', async () => {
    const [name] = Object.entries(await statesOf(cluster, component)).find(([, state]) => state === 'PRIMARY') ?? [];
    return name ? { ...cluster, name } : undefined;
  });
}

/** The votes in a member's configuration, by pod name. */
export async function votesOf(pod: Located): Promise<Record<string, number>> {
  const { config } = await command<{ config: { members: { host: string; votes: number }[] } }>(pod, {
    replSetGetConfig: 1,
  });
  return Object.fromEntries(config.members.map(({ host, votes }) => [podNameOf(host), votes]));
}

/** Ends the server's process with no shutdown. Process 1 ignores a SIGKILL from its own container, but not the kernel's. */
export async function crashServer(pod: Located): Promise<void> {
  // The command may die with the container, so its exit code says nothing.
  await tryInPod(pod, ['prlimit', '--pid=1', '--cpu=0']);
}

export interface MongoWriter extends Writer {
  /** The keys of those writes that this server does not have. */
  missingOn(pod: Located, writes: readonly Write[]): Promise<string[]>;
  /** Fails unless writes go on, and this server has every one that was acknowledged. */
  expectNothingLostOn(pod: Located): Promise<void>;
}

/** Writes to these collections of the database `app`, through the replica set, the routers or one member. */
export async function startMongoWriter(
  cluster: Located,
  collections = ['notes'],
  member?: string,
): Promise<MongoWriter> {
  const { namespace, name } = cluster;
  const { componentSpecs = [], shardings } = (await getCluster(cluster)).spec;
  const trust = componentSpecs[0]?.tls
    ? await client.get(ConfigMap, { namespace, name: trustConfigMapName(name) })
    : undefined;
  const url = shardings
    ? `mongodb://${name}-mongos-internal:27018`
    : member
      ? `mongodb://${member}.${name}-mongodb-headless/?directConnection=true`
      : `mongodb://${name}-mongodb/?replicaSet=${name}-mongodb`;
  const secret = `${name}-${shardings ? 'config-server' : 'mongodb'}-account-root`;
  const writer = await startWriter(
    { namespace, name: uniqueName('writer') },
    {
      image: `docker.io/library/mongo:${VERSION}`,
      command: [...NODE, '/writer/writer.cjs', url, ...collections],
      files: { ...trust?.data, 'writer.cjs': readFileSync(new URL('./mongodb-writer.cjs', import.meta.url), 'utf8') },
      env: [{ name: 'MONGODB_ROOT_PASSWORD', valueFrom: { secretKeyRef: { name: secret, key: 'password' } } }],
    },
  );
  async function missingOn(pod: Located, writes: readonly Write[]) {
    const read = `Promise.all(${JSON.stringify(collections)}.map((name) => client.db('app').collection(name).distinct('_id')))`;
    const present = new Set((await evaluate<string[][]>(pod, read)).flat());
    return writes.map(({ key }) => key).filter((key) => !present.has(key));
  }
  async function expectNothingLostOn(pod: Located) {
    await writer.untilWriting();
    assert.deepEqual(await missingOn(pod, await writer.acknowledged()), []);
  }
  return { ...writer, missingOn, expectNothingLostOn };
}
