// The ZookeeperCluster controller: writes its translation, publishes its addresses, and reports how it runs.
import { ConfigMap, Pod } from '../../api/core.ts';
import { keyOf, type Kind, type KubeObject, refOf } from '../../api/kind.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { type Checked, invalid, messageOf, summarise } from '../../api/problems.ts';
import { AuthenticationClass, SecretClass, ZookeeperCluster } from '../../api/stackable-kinds.ts';
import { existingOf } from '../cluster/controller.ts';
import { findCondition } from '../conditions.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { failuresOf, isOwnedBy, isRace, scopeOf, type Store } from '../store.ts';
import { adoptionProblem } from './adoption.ts';
import { prepareAuthority } from './authorities.ts';
import { discoveryHashOf, discoveryOf } from './discovery.ts';
import { groupsOf } from './groups.ts';
import { judgeZookeeper } from './judge.ts';
import { dependenciesOf } from './logging.ts';
import { GROUP_LABEL, ROLE } from './metadata.ts';
import { OBJECT_KINDS } from './objects.ts';
import { ensureOwned } from './owned.ts';
import { runningFor } from './running.ts';
import type { Classes } from './security.ts';
import { conditionsFor } from './status.ts';
import type { Translation } from './translate.ts';

/** The user's own ConfigMaps and claims are in no cache, so nothing announces a change to them. */
const RECHECK_MS = 15_000;

/** `classKinds` are those of the two that the API server has. */
export const zookeeperController =
  (classKinds: readonly Kind[]): ControllerFactory =>
  (context, enqueue) => {
    const { store } = context;
    const all = store.cache(ZookeeperCluster);
    all.onChange((current) => current && enqueue(keyOf(current.metadata)));
    for (const kind of classKinds)
      store.cache(kind).onChange(() => all.list().forEach(({ metadata }) => enqueue(keyOf(metadata))));
    for (const kind of [Cluster, Component, Pod, ...OBJECT_KINDS]) {
      store.cache(kind).onTouch(({ metadata: { namespace, name, labels } }) => {
        const owner = all.get({ namespace, name: kind === Cluster ? name : (labels?.[LABEL.cluster] ?? '') });
        if (owner) enqueue(keyOf(owner.metadata));
      });
    }
    const find = <T extends KubeObject>(kind: Kind<T>, name: string) =>
      classKinds.includes(kind) ? store.get(kind, { name }) : undefined;
    const classes = {
      secretClass: (name: string) => find(SecretClass, name),
      authenticationClass: (name: string) => find(AuthenticationClass, name),
    };
    return {
      name: 'zookeepercluster',
      async reconcile(key) {
        const zookeeper = store.get(ZookeeperCluster, refOf(key));
        // The garbage collector takes what it owns.
        return zookeeper && !zookeeper.metadata.deletionTimestamp ? reconcile(context, zookeeper, classes) : undefined;
      },
    };
  };

async function reconcile(context: Context, zookeeper: ZookeeperCluster, classes: Classes): Promise<Outcome> {
  const { store } = context;
  const { generation = 0 } = zookeeper.metadata;
  const { cluster } = runningFor(context, zookeeper);
  // The Cluster shows a later spec than this one, so the cache is behind. Acting now could undo a scale-out.
  if (Number(cluster?.metadata.annotations?.[ANNOTATION.clusterGeneration]) > generation) return undefined;

  const errors: unknown[] = [];
  let problem: string | undefined;
  if (!zookeeper.spec.clusterOperation?.reconciliationPaused) {
    const judged = await judge(context, zookeeper, classes);
    // The Cluster keeps its last valid spec, and its addresses are still followed.
    if (judged.ok) errors.push(...(await failuresOf(apply(store, zookeeper, judged.value))));
    else problem = summarise(judged.problems);
    errors.push(...(await failuresOf(publish(context, zookeeper))));
  }
  if (errors.length > 0 && errors.every(isRace)) throw errors[0];

  problem ??= errors.length > 0 ? messageOf(errors[0]) : undefined;
  if (problem && problem !== findCondition(zookeeper, 'Degraded')?.message)
    context.record(zookeeper, 'Warning', errors.length > 0 ? 'Blocked' : 'Invalid', problem);
  const discovery = store.get(ConfigMap, zookeeper.metadata);
  await store.setStatus(ZookeeperCluster, zookeeper, {
    observedGeneration: generation,
    discoveryHash: discovery && isOwnedBy(discovery, zookeeper) ? discoveryHashOf(discovery) : undefined,
    conditions: conditionsFor(zookeeper, runningFor(context, zookeeper), problem),
  });
  if (errors.length > 0) throw errors[0];
  return { requeueAfterMs: problem || allDependenciesOf(zookeeper).length > 0 ? RECHECK_MS : undefined };
}

const allDependenciesOf = (zookeeper: ZookeeperCluster) =>
  groupsOf(zookeeper).flatMap((group) => dependenciesOf(zookeeper, group));

async function judge(context: Context, zookeeper: ZookeeperCluster, classes: Classes): Promise<Checked<Translation>> {
  const { store } = context;
  const { namespace } = zookeeper.metadata;
  const names = [...new Set(allDependenciesOf(zookeeper).map(({ name }) => name))];
  const maps = await Promise.all(names.map((name) => store.client.get(ConfigMap, { namespace, name })));
  const configValue = (name: string, key: string) => maps[names.indexOf(name)]?.data?.[key];
  const { cluster, component } = runningFor(context, zookeeper);
  const existing = existingOf(store, zookeeper);
  const keptClaims = cluster
    ? []
    : existing.claims.filter(({ metadata }) => metadata.labels?.[LABEL.component] === ROLE);
  const referents = { ...classes, configValue, cluster, component, keptClaims };
  const judged = judgeZookeeper(zookeeper, referents, context.catalogue(), cluster && existing);
  const problem =
    judged.ok && !cluster && keptClaims.length === 0 && (await adoptionProblem(store, judged.value.resolved));
  return problem ? invalid(problem) : judged;
}

/** Files and Services are there before the pods that need them, and go after those. */
async function apply(store: Store, zookeeper: ZookeeperCluster, translation: Translation): Promise<void> {
  const { cluster, objects, authorities, departing } = translation;
  const { namespace, name, generation } = zookeeper.metadata;
  for (const authority of authorities) await prepareAuthority(store, authority, namespace);
  const wantedOf = (kind: Kind) => objects.filter((object) => object.kind === kind.kind);
  await Promise.all(
    OBJECT_KINDS.flatMap((kind) => wantedOf(kind).map((one) => ensureOwned(store, zookeeper, kind, one))),
  );
  await ensureOwned(store, zookeeper, Cluster, cluster, { [ANNOTATION.clusterGeneration]: String(generation) });

  for (const kind of OBJECT_KINDS) {
    const kept = [...wantedOf(kind).map(({ metadata }) => metadata.name), ...(kind === ConfigMap ? [name] : [])];
    const isOrphan = (object: KubeObject) =>
      isOwnedBy(object, zookeeper) &&
      !kept.includes(object.metadata.name) &&
      !departing.includes(object.metadata.labels?.[GROUP_LABEL] ?? '');
    const orphans = store.within(kind, scopeOf(namespace, name)).filter(isOrphan);
    await Promise.all(orphans.map((orphan) => store.delete(kind, orphan)));
  }
}

async function publish(context: Context, zookeeper: ZookeeperCluster): Promise<void> {
  const { addresses } = runningFor(context, zookeeper);
  if (addresses.port) await ensureOwned(context.store, zookeeper, ConfigMap, discoveryOf(zookeeper, addresses));
}
