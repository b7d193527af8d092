// Replicated Valkey, Redis and FalkorDB as their own clients show them. Nothing here uses Keelson's driver.
import { readFileSync } from 'node:fs';
import type { ComponentSpec } from '../../src/api/cluster.ts';
import { claimTemplate, type ClusterSpec, namesOf, podsOf, waitOn } from './clusters.ts';
import { runInPod, tryInPod } from './pods.ts';
import { type Located, uniqueName } from './sandbox.ts';
import { startWriter, type Write, type Writer } from './writer.ts';

const VERSIONS = { valkey: '9.1.0', redis: '7.2.4', falkordb: '4.12.5' };
const SENTINELS = { valkey: 'valkey-sentinel', redis: 'redis-sentinel', falkordb: 'falkordb-sent' };
type Flavour = keyof typeof VERSIONS;
type Fields = Partial<ComponentSpec>;

const component = (name: string, flavour: Flavour, memory: string, fields: Fields): ComponentSpec => ({
  name,
  serviceVersion: VERSIONS[flavour],
  replicas: 3,
  resources: { requests: { memory: '32Mi' }, limits: { memory } },
  volumeClaimTemplates: [claimTemplate('data')],
  ...fields,
});

/** Three servers and no Sentinel, in a component that is named after the flavour. */
export function standaloneSpec(flavour: Flavour, fields: Fields = {}): ClusterSpec {
  return {
    clusterDef: flavour,
    topology: 'standalone',
    componentSpecs: [component(flavour, flavour, '256Mi', fields)],
  };
}

/** Three servers and three Sentinels. */
export function replicationSpec(flavour: Flavour, fields: Fields = {}, sentinelFields: Fields = {}): ClusterSpec {
  const componentSpecs = [
    component(flavour, flavour, '256Mi', fields),
    component(SENTINELS[flavour], flavour, '64Mi', sentinelFields),
  ];
  return { clusterDef: flavour, topology: 'replication', componentSpecs };
}

/** The pods of KubeBlocks' charts have no `PROGRAM`, and keep the password in a variable of their own. */
function clientWith(chartPassword: string) {
  const script = `REDISCLI_AUTH=\${REDISCLI_AUTH:-${chartPassword}} exec timeout 10 "\${PROGRAM:-redis}-cli" $CLI_TLS "$@"`;
  return async (pod: Located, ...words: string[]) => (await runInPod(pod, ['sh', '-c', script, 'sh', ...words])).trim();
}

/** Runs the image's own client, as the `default` account. An error reply is returned like any other. */
export const cli = clientWith('${VALKEY_DEFAULT_PASSWORD:-$REDIS_DEFAULT_PASSWORD}');

export const sentinelCli = (pod: Located, ...words: string[]) =>
  clientWith('$SENTINEL_PASSWORD')(pod, '-p', '26379', ...words);

/** What logging in and running the command answers. */
export async function cliAs(pod: Located, user: string, password: string, ...words: string[]): Promise<string> {
  const script = 'REDISCLI_AUTH=$(cat; echo .); REDISCLI_AUTH=${REDISCLI_AUTH%.} exec "$PROGRAM-cli" "$@"';
  const { output } = await tryInPod(pod, ['sh', '-c', script, 'sh', '--user', user, ...words], { input: password });
  return output.trim();
}

export async function settingOf(pod: Located, name: string): Promise<string | undefined> {
  return (await cli(pod, 'config', 'get', name)).split('\n')[1];
}

/** `master` or `slave`; undefined for a server that is down. */
export async function roleOf(pod: Located): Promise<string | undefined> {
  return /^(master|slave)/.exec(await cli(pod, 'role').catch(() => ''))?.[1];
}

export async function membersOf(cluster: Located, name: string): Promise<Located[]> {
  return namesOf(await podsOf(cluster, name)).map((pod) => ({ namespace: cluster.namespace, name: pod }));
}

/** Waits until exactly one server says that it is a primary. */
export function primaryOf(cluster: Located, flavour: Flavour = 'valkey'): Promise<Located> {
  return waitOn(cluster, 'one primary', async () => {
    const members = await membersOf(cluster, flavour);
    const roles = await Promise.all(members.map(roleOf));
    const [primary, ...rivals] = members.filter((_, index) => roles[index] === 'master');
    return rivals.length === 0 && primary;
  });
}

/** What a Sentinel knows of a primary, with each address as `host:port`. */
export async function knowledgeOf(sentinel: Located, name: string) {
  const ask = (question: string) => sentinelCli(sentinel, 'sentinel', question, name);
  const addressesIn = (answer: string) =>
    [...answer.matchAll(/^ip\n(.*)\nport\n(.*)$/gm)].map(([, host, port]) => `${host}:${port}`).toSorted();
  const [primary, replicas, peers] = await Promise.all([ask('master'), ask('replicas'), ask('sentinels')]);
  const quorum = Number(/^quorum\n(\d+)/m.exec(primary)?.[1]);
  return { primary: addressesIn(primary)[0], replicas: addressesIn(replicas), peers: addressesIn(peers), quorum };
}

/** Ends the server with no snapshot and no hook. Its container then restarts. */
export async function crashServer(pod: Located): Promise<void> {
  await tryInPod(pod, ['sh', '-c', '"$PROGRAM-cli" shutdown nosave now']);
}

export interface RedisWriter extends Writer {
  /** The keys of those writes that this server does not have. */
  missingOn(pod: Located, writes: readonly Write[]): Promise<string[]>;
}

/** The client writes through the primary's Service. */
export function startRedisWriter(cluster: Located, flavour: Flavour = 'valkey', member?: string): Promise<RedisWriter> {
  const prefix = `${cluster.name}-${flavour}`;
  return startSetWriter(cluster, prefix, member ? `${member}.${prefix}-headless` : `${prefix}-${flavour}`);
}

/** Adds to one set on `host`, with the password of the Component `prefix`. `tag` begins the set's key. */
export async function startSetWriter(
  { namespace }: Located,
  prefix: string,
  host: string,
  tag = '',
): Promise<RedisWriter> {
  const name = uniqueName('writer');
  const writer = await startWriter(
    { namespace, name },
    {
      image: `docker.io/valkey/valkey:${VERSIONS.valkey}`,
      command: ['bash', '/writer/write.sh', host, tag + name],
      files: { 'write.sh': readFileSync(new URL('./redis-writer.sh', import.meta.url), 'utf8') },
      env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name: `${prefix}-account-default`, key: 'password' } } }],
    },
  );
  return {
    ...writer,
    async missingOn(pod, writes) {
      const stored = new Set((await cli(pod, '-c', 'smembers', tag + name)).split('\n'));
      return writes.map(({ key }) => key).filter((key) => !stored.has(key));
    },
  };
}
