// ZooKeeper as its own tools show it. Nothing here uses Keelson's driver, so the two cannot share a mistake.
import { readFileSync } from 'node:fs';
import type { ComponentSpec } from '../../src/api/cluster.ts';
import { claimTemplate, namesOf, podsOf, waitOn, type ClusterSpec } from './clusters.ts';
import { runInPod, tryInPod } from './pods.ts';
import { uniqueName, type Located } from './sandbox.ts';
import { startWriter, type Write, type Writer } from './writer.ts';

const VERSION = '3.9.5';
/** Short-lived JVMs start in half the CPU time without the optimising compiler. */
export const QUICK_JVM = '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC';
/** Makes a fatal signal end the JVM on the spot, with no report. */
export const SUDDEN_DEATH = '-XX:+SuppressFatalErrorMessage -XX:-CreateCoredumpOnCrash';

/** Three servers with both volumes, in a component named `zookeeper`. */
export function zookeeperSpec(fields: Partial<ComponentSpec> = {}): ClusterSpec {
  const component = {
    name: 'zookeeper',
    componentDef: 'zookeeper',
    serviceVersion: VERSION,
    replicas: 3,
    resources: { limits: { memory: '512Mi' } },
    env: [{ name: 'SERVER_JVMFLAGS', value: `${QUICK_JVM} ${SUDDEN_DEATH}` }],
    volumeClaimTemplates: [claimTemplate('data'), claimTemplate('snapshot-log')],
  };
  return { componentSpecs: [{ ...component, ...fields }] };
}

/** The pod with this ordinal. */
export function serverOf({ namespace, name }: Located, ordinal: number): Located {
  return { namespace, name: `${name}-zookeeper-${ordinal}` };
}

export function fourLetters(pod: Located, word: string): Promise<string> {
  const script = 'exec 3<>/dev/tcp/127.0.0.1/2181 && printf %s "$1" >&3 && timeout 5 cat <&3';
  return runInPod(pod, ['bash', '-c', script, 'bash', word]);
}

/** `leader`, `follower` or `observer`; undefined for a server that is down or outside a quorum. */
export async function modeOf(pod: Located): Promise<string | undefined> {
  return /^Mode: (\w+)/m.exec(await fourLetters(pod, 'srvr').catch(() => ''))?.[1];
}

/** What each server says of itself, by pod name. */
export async function modesOf(cluster: Located): Promise<Record<string, string | undefined>> {
  const names = namesOf(await podsOf(cluster));
  const modes = await Promise.all(names.map((name) => modeOf({ namespace: cluster.namespace, name })));
  return Object.fromEntries(names.map((name, index) => [name, modes[index]]));
}

/** Waits until exactly one server says that it leads. */
export function leaderOf(cluster: Located): Promise<Located> {
  return waitOn(cluster, 'one leader', async () => {
    const [leader, ...rivals] = Object.entries(await modesOf(cluster)).filter(([, mode]) => mode === 'leader');
    return leader && rivals.length === 0 ? { namespace: cluster.namespace, name: leader[0] } : undefined;
  });
}

/** Ends the server's process with no shutdown. Process 1 ignores a SIGKILL from its own container, but not this. */
export async function crashServer(pod: Located): Promise<void> {
  // The shell may die with the container, so its exit code says nothing.
  await tryInPod(pod, ['bash', '-c', 'kill -SEGV 1']);
}

/** Runs commands in one session of zkCli.sh against the pod's own server. One that fails does not stop the next. */
export async function zkCli(pod: Located, ...commands: string[]): Promise<string> {
  const command = ['env', `CLIENT_JVMFLAGS=${QUICK_JVM}`, 'bash', '-c', 'zkCli.sh -server "127.0.0.1:$ZK_LOCAL_PORT"'];
  const { output } = await tryInPod(pod, command, { input: [...commands, 'quit', ''].join('\n') });
  return output.replaceAll(/^\d{4}-\d\d-\d\d .*\n/gm, '');
}

/** The committed membership: `participant` or `observer`, by pod name. */
export async function membershipOf(pod: Located): Promise<Record<string, string>> {
  const output = await zkCli(pod, 'sync /zookeeper/config', 'config');
  if (!/^version=/m.test(output)) throw new Error(`${pod.name} did not show its membership:\n${output}`);
  const lines = output.matchAll(/^server\.\d+=([^.:]+).*:(participant|observer)/gm);
  return Object.fromEntries([...lines].map(([, name, type]) => [name, type]));
}

/** The children of a znode on this server, once it has caught up with the leader. */
export async function childrenOf(pod: Located, path: string): Promise<string[]> {
  const output = await zkCli(pod, `sync ${path}`, `ls ${path}`);
  const list = /^\[(.*)\]$/m.exec(output)?.[1];
  if (list === undefined) throw new Error(`${pod.name} did not list ${path}:\n${output}`);
  return list.split(', ').filter(Boolean);
}

export interface ZooKeeperWriter extends Writer {
  /** The keys of those writes that this server does not have. */
  missingOn(pod: Located, writes: readonly Write[]): Promise<string[]>;
}

/** The client is given the names of the servers with these ordinals, which need not all exist yet. */
export function startZooKeeperWriter(cluster: Located, ordinals = [0, 1, 2]): Promise<ZooKeeperWriter> {
  const servers = ordinals.map(
    (ordinal) => `${serverOf(cluster, ordinal).name}.${cluster.name}-zookeeper-headless:2181`,
  );
  return startWriterTo(cluster.namespace, servers.join());
}

/** `flags` are the JVM's, and `files` are mounted in /writer. */
export async function startWriterTo(
  namespace: string,
  servers: string,
  flags = '',
  files = {},
): Promise<ZooKeeperWriter> {
  const name = uniqueName('writer');
  const java = `exec java ${QUICK_JVM} ${flags} -Xmx128m -Dlogback.configurationFile=/writer/logback.xml -cp 'lib/*' "$@"`;
  const writer = await startWriter(
    { namespace, name },
    {
      image: `docker.io/library/zookeeper:${VERSION}`,
      command: ['bash', '-c', java, 'bash', '/writer/ZooKeeperWriter.java', servers, `/${name}`],
      files: {
        ...files,
        'ZooKeeperWriter.java': readFileSync(new URL('./ZooKeeperWriter.java', import.meta.url), 'utf8'),
        'logback.xml': '<configuration><root level="OFF" /></configuration>',
      },
    },
  );
  return {
    ...writer,
    async missingOn(pod, writes) {
      const stored = new Set(await childrenOf(pod, `/${name}`));
      return writes.map(({ key }) => key).filter((key) => !stored.has(key));
    },
  };
}
