// Finds the parts of a Cluster that hold data and can be backed up, and puts their members in the terms of a Job.
import { byName } from '../../api/kind.ts';
import { type Cluster, Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';
import type { Archivist, Contact, Endpoint } from '../../engines/archivist.ts';
import type { Engine, Member } from '../../engines/engine.ts';
import { engineOf } from '../../engines/engines.ts';
import { unitsOfExisting } from '../cluster/units.ts';
import type { Context } from '../controller.ts';
import { contains } from '../digest.ts';
import { scopeOf } from '../store.ts';

/** A component, or a sharding with all its shards. */
export interface Holder {
  readonly name: string;
  readonly isSharding: boolean;
  readonly engine: Engine | undefined;
  readonly components: readonly Component[];
}

export type Archived = Holder & { readonly engine: Engine; readonly archivist: Archivist };

type Surroundings = Pick<Context, 'store' | 'catalogue'>;

export function holdersOf({ store, catalogue }: Surroundings, cluster: Cluster): Holder[] {
  const components = store
    .cache(Component)
    .byIndex('cluster', scopeOf(cluster.metadata.namespace, cluster.metadata.name))
    .toSorted(byName);
  return unitsOfExisting(components).map(({ name, isSharding, parts }) => {
    const own = parts.flatMap(({ component }) => component ?? []);
    const definition = catalogue().offers.get(own[0]?.spec.compDef ?? '')?.definition;
    return { name, isSharding, components: own, engine: definition && engineOf(definition) };
  });
}

/** Shards that an engine does not join into one body of data have no backup as a whole. */
export function archivedOf({ engine, ...holder }: Holder): Archived | undefined {
  return engine?.archivist && holder.isSharding === Boolean(engine.shard)
    ? { ...holder, engine, archivist: engine.archivist }
    : undefined;
}

export const labelOf = ({ isSharding }: Pick<Holder, 'isSharding'>): string =>
  isSharding ? LABEL.sharding : LABEL.component;

/** The groups that a Job talks to: each of the holder's own, or the gateway to them all. */
export function doorsOf(surroundings: Surroundings, cluster: Cluster, { archivist, components }: Archived) {
  const { gateway } = archivist;
  const door = gateway && holdersOf(surroundings, cluster).find(({ engine }) => engine?.name === gateway);
  if (!gateway) return valid(components);
  return door ? valid(door.components) : invalid(`it has no component of the engine ${gateway}`);
}

export type Choice = readonly (Readonly<Record<string, string>> | undefined)[];

/** `choices` are labels that the member's pod is to have, best first. A follower is chosen before the leader. */
export function contactOf(
  { monitors }: Pick<Context, 'monitors'>,
  { metadata }: Component,
  choices: Choice = [{}],
): Checked<Contact & { readonly chosen: Member }> {
  const monitor = monitors.get(metadata);
  if (!monitor?.heard) return invalid(`${metadata.name} has not been heard from`);
  const { group, reports } = monitor.heard;
  const view = monitor.driver.view(group, reports);
  if (!view.available) return invalid(`${metadata.name} is not serving`);

  const serving = group.members.filter(
    ({ name, pod }) => view.members.get(name)?.serving && pod?.status?.podIP && !pod.metadata.deletionTimestamp,
  );
  const rank = ({ name, fate }: Member) => (fate === 'leave' ? 2 : name === view.leader ? 1 : 0);
  const [chosen] = choices.flatMap((labels) =>
    serving.filter(({ pod }) => labels && contains(pod?.metadata.labels, labels)).toSorted((a, b) => rank(a) - rank(b)),
  );
  const leader = view.leader ? serving.find(({ name }) => name === view.leader) : chosen;
  if (!chosen || !leader) return invalid(`no serving member of ${metadata.name} matches the policy's podSelector`);
  const report = reports.get(leader.name);
  return valid({
    chosen,
    name: metadata.labels?.[LABEL.component] ?? '',
    accounts: group.accounts,
    certificate: group.certificates?.server,
    member: endpointOf(chosen),
    leader: endpointOf(leader),
    serving: serving.map(endpointOf),
    mark: report && monitor.engine.archivist?.mark?.(report),
  });
}

const endpointOf = ({ name, host, pod }: Member): Endpoint => ({ name, host, address: pod?.status?.podIP ?? '' });

/** Whether a sharding has all its shards, and its data is where it should be. */
export function isAtRest({ metadata, status }: Cluster, { name, isSharding }: Holder): boolean {
  const sharding = status?.shardings?.[name];
  return !isSharding || (status?.observedGeneration === metadata.generation && Boolean(sharding?.upToDate));
}

/** A Cluster that DoNotTerminate holds back goes on running. */
export const isGoing = ({ metadata, spec }: Cluster): boolean =>
  metadata.deletionTimestamp !== undefined && spec.terminationPolicy !== 'DoNotTerminate';
