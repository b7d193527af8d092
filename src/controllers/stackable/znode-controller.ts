// The ZookeeperZnode controller: makes its node, publishes it, and deletes it again.
import { ConfigMap, type Pod } from '../../api/core.ts';
import { keyOf, refOf } from '../../api/kind.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { messageOf, summarise } from '../../api/problems.ts';
import { ZookeeperCluster, ZookeeperZnode } from '../../api/stackable-kinds.ts';
import type { Group } from '../../engines/engine.ts';
import type { Route } from '../../engines/zookeeper/reach.ts';
import { STACKABLE } from '../../engines/zookeeper/stackable.ts';
import { createZnode, deleteZnode } from '../../engines/zookeeper/znodes.ts';
import { conditionsOf, findCondition } from '../conditions.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { contains, same } from '../digest.ts';
import { isRace, type Store } from '../store.ts';
import { discoveryOf } from './discovery.ts';
import { ensureOwned } from './owned.ts';
import { runningFor } from './running.ts';
import { admits, chrootOf, type Holding, pathProblem, wishOf, znodeProblems } from './znode-rules.ts';

const RETRY = { requeueAfterMs: 5000 };
/** How long a deleted ZookeeperZnode waits for its node to go. It then goes, and leaves the node. */
const CLEAN_UP_MS = 300_000;

/** The index by which a cluster's ZookeeperZnodes are found. */
export const clustersOf = (znode: ZookeeperZnode): string[] =>
  [wishOf(znode).cluster, znode.status?.held?.cluster ?? []].flat();

export const znodeController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  const znodes = store.cache(ZookeeperZnode);
  const wake = (cluster: string) =>
    znodes.byIndex('cluster', cluster).forEach(({ metadata }) => enqueue(keyOf(metadata)));
  znodes.onChange((current, previous) => {
    if (current) enqueue(keyOf(current.metadata));
    // Another may be waiting for the path that this one has given up.
    if (previous?.status?.held && !same(previous.status.held, current?.status?.held))
      wake(previous.status.held.cluster);
  });
  store.cache(ZookeeperCluster).onTouch((zookeeper) => wake(keyOf(zookeeper.metadata)));
  store.cache(ConfigMap).onTouch((discovery) => {
    const znode = znodes.get(discovery.metadata);
    if (znode) enqueue(keyOf(znode.metadata));
  });

  // Paths are granted one at a time, so that two that ask for the same one cannot both find it free.
  let grants: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => {
    const result = grants.then(work);
    grants = result.catch(() => {});
    return result;
  };
  return {
    name: 'zookeeperznode',
    async reconcile(key) {
      const found = store.get(ZookeeperZnode, refOf(key));
      if (!found || found.metadata.deletionTimestamp) return found && cleanUp(context, found);
      const znode = await store.setFinalizer(ZookeeperZnode, found, true);
      const granted = await inTurn(() => grant(store, znode));
      return granted && provide(context, granted.znode, granted.zookeeper);
    },
  };
};

/** The status is also an input, so a write names the version that it replaces. */
async function report(store: Store, znode: ZookeeperZnode, problem?: string, held?: Holding): Promise<ZookeeperZnode> {
  const available = {
    type: 'Available',
    holds: !problem,
    reason: problem ? 'NotAvailable' : 'Available',
    message: problem ?? '',
  };
  const status = { znodePath: wishOf(znode).path, held, conditions: conditionsOf(znode, [available]) };
  if (contains(znode.status, status)) return znode;
  const metadata = { resourceVersion: znode.metadata.resourceVersion };
  return store.patch(ZookeeperZnode, znode, { metadata, status }, { subresource: 'status' });
}

function whyNotItsOwn(store: Store, znode: ZookeeperZnode, { cluster, path }: Holding): string | undefined {
  const others = store.cache(ZookeeperZnode).byIndex('cluster', cluster);
  return pathProblem(
    znode,
    path,
    others.filter(({ status }) => status?.held?.cluster === cluster),
  );
}

/** The grant is recorded before the node is made, so that no node is made and then forgotten. */
async function grant(store: Store, znode: ZookeeperZnode) {
  const wish = wishOf(znode);
  const refuse = (problem: string) => report(store, znode, problem).then(() => undefined);
  const zookeeper = store.get(ZookeeperCluster, refOf(wish.cluster));
  if (!zookeeper || !admits(zookeeper, znode)) {
    // One message for both cases, so that it does not reveal what another namespace has.
    const { namespace } = znode.metadata;
    const consent =
      refOf(wish.cluster).namespace === namespace
        ? ''
        : ` that lists "${namespace}" in its annotation ${ANNOTATION.sharedWith}`;
    return refuse(`spec.clusterRef: there is no ZookeeperCluster ${wish.cluster}${consent}`);
  }
  const path = whyNotItsOwn(store, znode, wish);
  const problems = [...(path ? [`status.znodePath: ${path}`] : []), ...znodeProblems(znode)];
  if (problems.length > 0) return refuse(summarise(problems));
  return {
    zookeeper,
    znode: same(znode.status?.held, wish) ? znode : await report(store, znode, 'Making the node', wish),
  };
}

/** The way to the ensemble's leader, if it has one. */
function leaderOf(context: Context, zookeeper: ZookeeperCluster): [Route, Group, Pod] | undefined {
  const { component } = runningFor(context, zookeeper);
  const monitor = component && context.monitors.get(component.metadata);
  const { group, reports } = monitor?.heard ?? {};
  const leader = group && reports && monitor?.driver.view(group, reports).leader;
  const pod = group?.members.find(({ name }) => name === leader)?.pod;
  return group && pod && [{ dial: context.dial, securePort: STACKABLE.securePort }, group, pod];
}

async function provide(context: Context, znode: ZookeeperZnode, zookeeper: ZookeeperCluster): Promise<Outcome> {
  const { store } = context;
  const { cluster, path } = wishOf(znode);
  const isMade = findCondition(znode, 'Available')?.status === 'True';
  const wait = async (message: string) => {
    if (!isMade) await report(store, znode, message);
    return isMade ? undefined : RETRY;
  };
  if (zookeeper.spec.clusterOperation?.reconciliationPaused) return wait(`ZookeeperCluster ${cluster} is paused`);
  try {
    // Also when it has been made before: the ensemble may since have been made anew.
    const leader = leaderOf(context, zookeeper);
    if (leader) await createZnode(...leader, chrootOf(znode, path));
    else if (!isMade) return await wait(`Waiting for ZookeeperCluster ${cluster} to have a leader`);
  } catch (error) {
    await wait(`${path} cannot be made: ${messageOf(error)}`);
    return RETRY;
  }
  const { addresses } = runningFor(context, zookeeper);
  if (addresses.hosts.length === 0) return wait(`Waiting for ZookeeperCluster ${cluster} to have an address`);
  try {
    await ensureOwned(store, znode, ConfigMap, discoveryOf(znode, addresses, path));
  } catch (error) {
    if (!isRace(error)) await report(store, znode, messageOf(error));
    throw error;
  }
  await report(store, znode);
  return undefined;
}

/** The grant is checked again, as whoever can write the path can write the grant too. */
async function cleanUp(context: Context, znode: ZookeeperZnode): Promise<Outcome> {
  const { store } = context;
  const { held } = znode.status ?? {};
  const zookeeper = held && store.get(ZookeeperCluster, refOf(held.cluster));
  if (
    zookeeper &&
    !zookeeper.metadata.deletionTimestamp &&
    admits(zookeeper, znode) &&
    !whyNotItsOwn(store, znode, held)
  ) {
    const leader = leaderOf(context, zookeeper);
    const outcome = leader
      ? await deleteZnode(...leader, chrootOf(znode, held.path)).catch(messageOf)
      : 'its cluster has no leader';
    const obstacle = outcome === false ? 'there is more below it' : outcome;
    if (obstacle !== true && Date.now() - Date.parse(znode.metadata.deletionTimestamp ?? '') < CLEAN_UP_MS) {
      await report(store, znode, `Waiting to delete ${held.path}: ${obstacle}`);
      return outcome === false ? { requeueAfterMs: 1 } : RETRY;
    }
    if (obstacle !== true)
      context.record(zookeeper, 'Warning', 'ZnodeLeftBehind', `${held.path} was not deleted: ${obstacle}`);
  }
  await store.setFinalizer(ZookeeperZnode, znode, false);
  return undefined;
}
