// Creates, edits and waits for ZookeeperClusters, and talks to ZooKeeper over TLS with its own client.
import { X509Certificate } from 'node:crypto';
import { afterAll, beforeAll } from 'vitest';
import { ConfigMap } from '../../src/api/core.ts';
import type { Kind, KubeObject } from '../../src/api/kind.ts';
import { AuthenticationClass, SecretClass, ZookeeperCluster } from '../../src/api/stackable-kinds.ts';
import { describeCluster } from './clusters.ts';
import { runInPod, tryInPod } from './pods.ts';
import { client, type Located } from './sandbox.ts';
import { eventually } from './wait.ts';
import { QUICK_JVM } from './zookeeper.ts';

export function create<T extends KubeObject>(kind: Kind<T>, metadata: { name: string }, fields: object): Promise<T> {
  return client.create(kind, { apiVersion: kind.apiVersion, kind: kind.kind, metadata, ...fields } as T);
}

/**
 * Two SecretClasses, each with a generated CA in this namespace, and an AuthenticationClass on the second. They exist
 * while the calling file runs. Its ZookeeperClusters go first, as they would make their CAs and Clusters again.
 */
export function useClasses(namespace: string): { server: string; clients: string; authentication: string } {
  const names = { server: `${namespace}-server`, clients: `${namespace}-clients`, authentication: namespace };
  beforeAll(async () => {
    for (const name of [names.server, names.clients]) {
      const ca = { secret: { namespace, name }, autoGenerate: true };
      await create(SecretClass, { name }, { spec: { backend: { autoTls: { ca } } } });
    }
    const provider = { tls: { clientCertSecretClass: names.clients } };
    await create(AuthenticationClass, { name: names.authentication }, { spec: { provider } });
  });
  afterAll(async () => {
    for (const { metadata } of await client.list(ZookeeperCluster, { namespace }))
      await client.delete(ZookeeperCluster, metadata);
    await client.delete(AuthenticationClass, { name: names.authentication });
    for (const name of [names.server, names.clients]) await client.delete(SecretClass, { name });
  });
  return names;
}

export const dataOf = async (configMap: Located) => (await client.get(ConfigMap, configMap))?.data;

/** The wanted statuses, by the type of their condition. */
type Conditions = Record<string, string>;

const SETTLED = { Available: 'True', Progressing: 'False', Degraded: 'False' };

/** Only a status that speaks of the present spec counts. */
export async function untilConditions(zookeeper: Located, wanted: Conditions = SETTLED): Promise<ZookeeperCluster> {
  const check = async () => {
    const found = await client.get(ZookeeperCluster, zookeeper);
    const { observedGeneration, conditions = [] } = found?.status ?? {};
    const holds = ([type, status]: [string, string]) =>
      conditions.some((one) => one.type === type && one.status === status);
    return observedGeneration === found?.metadata.generation && Object.entries(wanted).every(holds) && found;
  };
  const explain = async () =>
    `${JSON.stringify((await client.get(ZookeeperCluster, zookeeper))?.status)}\n${await describeCluster(zookeeper)}`;
  return eventually(`${zookeeper.name} to be ${JSON.stringify(wanted)}`, check, { seconds: 500, explain });
}

/** `spec` is a merge patch. */
export async function change(zookeeper: Located, spec: object, wanted?: Conditions): Promise<ZookeeperCluster> {
  await client.patch(ZookeeperCluster, zookeeper, { spec });
  return untilConditions(zookeeper, wanted);
}

/** The membership in which these pods, and no others, vote. */
export const voters = (...pods: string[]) => Object.fromEntries(pods.map((name) => [name, 'participant']));

/** The JVM flags of a client that trusts the CA in one PEM file, and shows the certificate in another. */
export const tlsFlags = (trust: string, key?: string): string =>
  [
    'client.secure=true',
    'clientCnxnSocket=org.apache.zookeeper.ClientCnxnSocketNetty',
    ...Object.entries({ trustStore: trust, keyStore: key }).flatMap(([store, location]) =>
      location ? [`ssl.${store}.location=${location}`, `ssl.${store}.type=PEM`] : [],
    ),
  ]
    .map((setting) => `-Dzookeeper.${setting}`)
    .join(' ');

/** Whether zkCli.sh, run in this pod with these JVM flags, is served. */
export async function isServed(pod: Located, server: string, flags = ''): Promise<boolean> {
  const command = ['env', `CLIENT_JVMFLAGS=${QUICK_JVM} ${flags}`, 'zkCli.sh', '-server', server, 'ls', '/'];
  const { output } = await tryInPod(pod, command, { seconds: 180 });
  if (/^\[.*zookeeper.*\]$/m.test(output)) return true;
  if (output.includes('ConnectionLoss')) return false;
  throw new Error(`zkCli.sh was neither served nor turned away:\n${output}`);
}

/** The certificate that Java, in this pod, is shown at `host:port`. */
export async function certificateAt(pod: Located, address: string): Promise<X509Certificate> {
  const flags = QUICK_JVM.split(' ').map((flag) => `-J${flag}`);
  return new X509Certificate(await runInPod(pod, ['keytool', ...flags, '-printcert', '-rfc', '-sslserver', address]));
}
