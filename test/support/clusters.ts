// Creates, edits and waits for Clusters of any engine.
import type { ComponentSpec } from '../../src/api/cluster.ts';
import { Claim, Pod, Secret } from '../../src/api/core.ts';
import type { KubeObject } from '../../src/api/kind.ts';
import { Cluster } from '../../src/api/kinds.ts';
import { ANNOTATION, LABEL } from '../../src/api/labels.ts';
import { failureOf, isReady } from '../../src/api/pod-state.ts';
import { isApiError } from '../../src/kube/errors.ts';
import { operatorLog } from './operator.ts';
import { incarnationOf } from './pods.ts';
import { client, type Located } from './sandbox.ts';
import { eventually, type WaitOptions } from './wait.ts';

export type ClusterSpec = Omit<Cluster['spec'], 'terminationPolicy'> & Partial<Cluster['spec']>;
type Phase = NonNullable<NonNullable<Cluster['status']>['phase']>;

export function manifestOf({ namespace, name }: Located, spec: ClusterSpec): Cluster {
  const { apiVersion, kind } = Cluster;
  return { apiVersion, kind, metadata: { namespace, name }, spec: { terminationPolicy: 'Delete', ...spec } };
}

export const claimTemplate = (name: string, storage = '1Gi') => ({
  name,
  spec: { accessModes: ['ReadWriteOnce' as const], resources: { requests: { storage } } },
});

/** Returns at once. Follow it with `untilPhase`. */
export function createCluster(cluster: Located, spec: ClusterSpec): Promise<Cluster> {
  return client.create(Cluster, manifestOf(cluster, spec));
}

export async function getCluster(cluster: Located): Promise<Cluster> {
  const found = await client.get(Cluster, cluster);
  if (!found) throw new Error(`there is no Cluster ${cluster.namespace}/${cluster.name}`);
  return found;
}

/** `edit` changes the spec in place. Returns at once. */
export async function editCluster(cluster: Located, edit: (spec: Cluster['spec']) => void): Promise<Cluster> {
  for (;;) {
    const found = await getCluster(cluster);
    edit(found.spec);
    try {
      return await client.replace(Cluster, found);
    } catch (error) {
      if (!isApiError(error, 409)) throw error;
    }
  }
}

/** Sets fields of the named component, or of the first. An undefined value removes its field. Returns at once. */
export function editComponent(cluster: Located, fields: Partial<ComponentSpec>, component?: string): Promise<Cluster> {
  return editCluster(cluster, ({ componentSpecs = [] }) => {
    const spec = componentSpecs.find(({ name }) => component === undefined || name === component);
    if (!spec) throw new Error(`Cluster ${cluster.name} has no component ${component}`);
    Object.assign(spec, fields);
  });
}

/** Returns once it is gone. */
export async function deleteCluster(cluster: Located): Promise<void> {
  await client.delete(Cluster, cluster);
  await waitOn(cluster, 'its deletion', async () => !(await client.get(Cluster, cluster)));
}

/** `eventually`, with the Cluster's status, its pods and the operator's log in the error when the time runs out. */
export function waitOn<T>(cluster: Located, what: string, check: () => Promise<T> | T, options?: WaitOptions) {
  return eventually(`${cluster.name}: ${what}`, check, { explain: () => describeCluster(cluster), ...options });
}

/** Only a status that speaks of the present generation counts. */
export function untilStatus(
  cluster: Located,
  what: string,
  holds: (status: NonNullable<Cluster['status']>) => unknown,
  options?: WaitOptions,
): Promise<Cluster> {
  const check = async () => {
    const found = await getCluster(cluster);
    const { metadata, status } = found;
    return status && status.observedGeneration === metadata.generation && holds(status) ? found : undefined;
  };
  return waitOn(cluster, what, check, options);
}

export function untilPhase(cluster: Located, phase: Phase = 'Running', options?: WaitOptions): Promise<Cluster> {
  return untilStatus(cluster, `phase ${phase}`, (status) => status.phase === phase, options);
}

export function untilMessage(cluster: Located, pattern: RegExp, options?: WaitOptions): Promise<Cluster> {
  return untilStatus(cluster, `a message like ${pattern}`, ({ message = '' }) => pattern.test(message), options);
}

/** Edits a component, and waits until the Cluster is Running with that edit. */
export async function changeComponent(
  cluster: Located,
  fields: Partial<ComponentSpec>,
  component?: string,
): Promise<void> {
  await editComponent(cluster, fields, component);
  await untilPhase(cluster);
}

export function restartComponent(cluster: Located, component?: string): Promise<void> {
  return changeComponent(cluster, { annotations: { [ANNOTATION.restart]: new Date().toISOString() } }, component);
}

/** Selects what belongs to a Cluster, or to one of its components. */
export function partsOf({ namespace, name }: Located, component?: string) {
  return { namespace, labelSelector: `${LABEL.cluster}=${name}${component ? `,${LABEL.component}=${component}` : ''}` };
}

/** Sorted by name. */
export function podsOf(cluster: Located, component?: string): Promise<Pod[]> {
  return client.list(Pod, partsOf(cluster, component));
}

export function claimsOf(cluster: Located, component?: string): Promise<Claim[]> {
  return client.list(Claim, partsOf(cluster, component));
}

export const namesOf = (objects: readonly KubeObject[]): string[] => objects.map(({ metadata }) => metadata.name);
export const uidsOf = (objects: readonly KubeObject[]) => objects.map(({ metadata }) => metadata.uid);

/** Role labels, by pod name. */
export async function rolesOf(cluster: Located, component?: string): Promise<Record<string, string | undefined>> {
  const pods = await podsOf(cluster, component);
  return Object.fromEntries(pods.map(({ metadata }) => [metadata.name, metadata.labels?.[LABEL.role]]));
}

/** By pod name. Two equal readings mean that nothing restarted between them. */
export async function incarnationsOf(cluster: Located, component?: string): Promise<Record<string, string>> {
  return Object.fromEntries((await podsOf(cluster, component)).map((pod) => [pod.metadata.name, incarnationOf(pod)]));
}

export async function accountOf({ namespace, name }: Located, component: string, account: string) {
  const secret = await client.get(Secret, { namespace, name: `${name}-${component}-account-${account}` });
  if (!secret) throw new Error(`Cluster ${name} has no Secret for the account ${account} of ${component}`);
  const field = (key: string) => Buffer.from(secret.data?.[key] ?? '', 'base64').toString();
  return { username: field('username'), password: field('password') };
}

export async function describeCluster(cluster: Located): Promise<string> {
  const [found, pods, log] = await Promise.all([
    client.get(Cluster, cluster),
    podsOf(cluster),
    operatorLog(cluster.namespace).catch(String),
  ]);
  const { phase, message = '', observedGeneration } = found?.status ?? {};
  const describePod = (pod: Pod) => {
    const { name, labels, deletionTimestamp } = pod.metadata;
    const state = deletionTimestamp ? 'Terminating' : isReady(pod) ? 'Ready' : `${pod.status?.phase}, not ready`;
    const restarts = pod.status?.containerStatuses?.[0]?.restartCount ?? 0;
    return `  ${name}: ${state}, ${labels?.[LABEL.role] ?? 'no role'}, ${restarts} restarts ${failureOf(pod) ?? ''}`;
  };
  return [
    `${phase} at generation ${observedGeneration} of ${found?.metadata.generation}: ${message}`,
    ...pods.map(describePod),
    `The operator's log:\n${log}`,
  ].join('\n');
}
