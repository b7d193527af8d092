// Writes what a Cluster is made of, where it differs, and removes what it no longer has.
import { Secret, Service } from '../../api/core.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, clusterLabels, LABEL } from '../../api/labels.ts';
import { credentialsData } from '../component/accounts.ts';
import { generatePassword } from '../component/password.ts';
import { isOwnedBy, scopeOf, type Store } from '../store.ts';
import type { ResolvedCluster } from './resolve.ts';
import { rolloutOf } from './rollout.ts';
import type { ShardBoard } from './shard-board.ts';
import type { Unit } from './units.ts';

/** Returns what it is waiting for, if an order holds a component back. */
export async function apply(
  store: Store,
  board: ShardBoard,
  resolved: ResolvedCluster,
  units: readonly Unit[],
  existing: readonly Component[],
): Promise<string | undefined> {
  const { cluster, services } = resolved;
  const { namespace, name, generation } = cluster.metadata;
  // Shards name the revision of these Secrets, so they are written in the next turn, which the new Secrets bring about.
  const missing = sharedSecretsOf(resolved).filter(({ metadata }) => !store.get(Secret, metadata));
  if (missing.length > 0) {
    await Promise.all(missing.map((secret) => store.create(Secret, secret)));
    return undefined;
  }

  const { due, waiting } = rolloutOf(resolved, units);
  if (!(await isPresent(store, cluster, due, existing))) return waiting;
  await Promise.all([
    ...due.map((component) =>
      store.ensure(Component, component, { [ANNOTATION.clusterGeneration]: String(generation) }),
    ),
    ...services.map((service) => store.ensure(Service, service)),
  ]);

  const wanted = new Set(services.map(({ metadata }) => metadata.name));
  const orphans = store
    .within(Service, scopeOf(namespace, name))
    .filter((service) => isOwnedBy(service, cluster) && !wanted.has(service.metadata.name));
  await Promise.all(orphans.map((service) => store.delete(Service, service)));
  // A shard of a sharding that stays is not among these: it goes only once it is empty.
  const dropped = units
    .filter(({ sharding }) => !sharding)
    .flatMap(({ parts }) => parts.flatMap((part) => (part.wanted ? [] : (part.component ?? []))));
  return (await board.letGo(cluster, dropped)) ?? waiting;
}

/**
 * A Component obeys its spec, so an earlier one written over it could remove members. And a new shard's name is chosen
 * around those that are going, so it would be a shard too many if one of them has come back.
 */
async function isPresent(
  store: Store,
  cluster: Cluster,
  due: readonly Component[],
  existing: readonly Component[],
): Promise<boolean> {
  const isKnown = ({ metadata }: Component) => store.get(Component, metadata) !== undefined;
  const going = due.every(isKnown) ? [] : existing.filter(({ metadata }) => metadata.deletionTimestamp);
  const checks = [
    ...(due.length > 0 && existing.length > 0 ? [store.confirms(Cluster, cluster)] : []),
    ...going.map((component) => store.confirms(Component, component)),
  ];
  return (await Promise.all(checks)).every(Boolean);
}

function sharedSecretsOf({ cluster: { metadata }, shardings }: ResolvedCluster): Secret[] {
  return shardings.flatMap(({ name, sharedAccounts }) =>
    sharedAccounts.map(({ account, secret }) => ({
      apiVersion: Secret.apiVersion,
      kind: Secret.kind,
      metadata: {
        name: secret,
        namespace: metadata.namespace,
        labels: { ...clusterLabels(metadata.name), [LABEL.sharding]: name, [LABEL.account]: account.name },
      },
      data: credentialsData(account.name, generatePassword(account.passwordConfig)),
    })),
  );
}
