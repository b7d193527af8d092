// HorizontalScaling: turns "so many more or fewer, and these in particular" into absolute numbers.
import type { InstanceTemplate } from '../../../api/component-spec.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { type Checked, choices, invalid, valid } from '../../../api/problems.ts';
import { same } from '../../digest.ts';
import { editOf, planEach } from '../edits.ts';
import { type Item, type Operation, type Scene, UP } from '../operation.ts';
import { membersOf, membershipItems, progressOf, replicates } from '../progress.ts';
import { podNamesOf, type Target, targetsOf } from '../target.ts';
import { countsShards, planShards, reshardingOf } from './shard-scaling.ts';

type Entry = NonNullable<OpsRequestSpec['horizontalScaling']>[number];

export const horizontalScaling: Operation = {
  field: 'horizontalScaling',
  condition: 'HorizontalScaling',
  startsFrom: UP,
  supersedes: ['HorizontalScaling'],
  plan: (scene) =>
    planEach(scene, 'spec.horizontalScaling', scene.request.spec.horizontalScaling, (entry, target) =>
      entry.shards === undefined ? plan(scene, entry, target) : planShards(entry, target),
    ),
  follow(scene, edits) {
    const ofMembers = edits.filter((edit) => !countsShards(edit));
    const members = progressOf(scene, ofMembers, membershipItems(scene, ofMembers));
    const shardings = targetsOf(scene, edits.filter(countsShards)).map((target) => reshardingOf(scene, target));
    return {
      items: [...members.items, ...shardings],
      waiting: members.waiting ?? shardings.find(({ status }) => status !== 'Succeed')?.message,
      noWayBack: hasNewSoleCopy(scene, edits, members.items)
        ? 'A new member has served, and no other has a copy of its data, so the new members stay'
        : undefined,
    };
  },
};

function hasNewSoleCopy(scene: Scene, edits: readonly Edit[], items: readonly Item[]): boolean {
  const done = new Set(items.filter(({ status }) => status === 'Succeed').map(({ objectKey }) => objectKey));
  return targetsOf(scene, edits).some((target) => {
    const apart = target.components.filter((component) => !replicates(scene, component));
    const shards = edits.find((edit) => edit.target === target.name && countsShards(edit));
    const hasNewShard =
      shards &&
      Number(shards.to) > Number(shards.from) &&
      apart.filter((component) => membersOf(component).some(({ serving }) => serving)).length > Number(shards.from);
    return (
      hasNewShard || apart.some((component) => podNamesOf(target, component).some((pod) => done.has(`Pod/${pod}`)))
    );
  });
}

function plan(scene: Scene, { scaleOut = {}, scaleIn = {} }: Entry, target: Target): Checked<Edit[]> {
  const { replicas: present = 1, instances: templates = [], offlineInstances: offline = [] } = target.spec;
  const { newInstances = [] } = scaleOut;
  const returning = [...new Set(scaleOut.offlineInstancesToOnline)];
  const leaving = [...new Set(scaleIn.onlineInstancesToOffline)];
  // A pod that is named may be in a shard that is still to come.
  if (scene.isForecast && target.shards && returning.length + leaving.length > 0) return valid([]);
  const podsOf = (spec: Target['spec']) =>
    target.components.flatMap((component) => podNamesOf({ ...target, spec }, component));

  const online = podsOf(target.spec);
  const notOnline = leaving.find((pod) => !online.includes(pod));
  if (notOnline) return invalid(`scaleIn.onlineInstancesToOffline: "${notOnline}" is not online; ${choices(online)}`);
  const notOffline = returning.find((pod) => !offline.includes(pod));
  if (notOffline)
    return invalid(`scaleOut.offlineInstancesToOnline: "${notOffline}" is not offline; ${choices(offline)}`);
  const taken = newInstances.find(({ name }) => templates.some((template) => template.name === name));
  if (taken) return invalid(`scaleOut.newInstances: there is already a template "${taken.name}"`);

  const more = tally(target, 'scaleOut', scaleOut, returning, newInstances);
  if (!more.ok) return more;
  const fewer = tally(target, 'scaleIn', scaleIn, leaving);
  if (!fewer.ok) return fewer;
  const replicas = present + more.value.total - fewer.value.total;
  if (replicas < 0) return invalid(`scaleIn: removes ${fewer.value.total} members, and there are only ${present}`);

  const resized = templates.map((template) => {
    const change = (more.value.shares.get(template.name) ?? 0) - (fewer.value.shares.get(template.name) ?? 0);
    return change === 0 ? template : { ...template, replicas: (template.replicas ?? 1) + change };
  });
  const instances = [...resized, ...newInstances];
  const offlineInstances = [...offline.filter((pod) => !returning.includes(pod)), ...leaving];
  const after = podsOf({ ...target.spec, replicas, instances, offlineInstances });
  const passedOver = after.length > 0 ? returning.find((pod) => !after.includes(pod)) : undefined;
  if (passedOver)
    return invalid(`scaleOut.replicaChanges: too few to reach ${passedOver}, as lower ordinals are filled first`);

  const lists = [
    editOf(target, ['instances'], instances),
    editOf(target, ['offlineInstances'], offlineInstances.length > 0 ? offlineInstances : undefined),
  ].filter(({ from = [], to = [] }) => !same(from, to));
  if (replicas === present && lists.length === 0)
    return invalid('scaleOut: changes nothing; give scaleOut, scaleIn or shards');
  return valid([editOf(target, ['replicas'], replicas), ...lists]);
}

interface Tally {
  readonly total: number;
  /** By instance template. */
  readonly shares: ReadonlyMap<string | undefined, number>;
}

/** A number that is given includes the pods that are named. One that is not given is theirs. */
function tally(
  target: Target,
  field: string,
  { replicaChanges, instances = [] }: NonNullable<Entry['scaleIn']>,
  pods: readonly string[],
  added: readonly InstanceTemplate[] = [],
): Checked<Tally> {
  const shares = new Map<string | undefined, number>(added.map(({ name, replicas = 1 }) => [name, replicas]));
  for (const template of pods.map((pod) => templateOf(target, pod)))
    shares.set(template, (shares.get(template) ?? 0) + 1);

  const templates = (target.spec.instances ?? []).map(({ name }) => name);
  for (const { name, replicaChanges: share } of instances) {
    if (!templates.includes(name))
      return invalid(`${field}.instances: there is no template "${name}"; ${choices(templates)}`);
    if (share < (shares.get(name) ?? 0))
      return invalid(
        `${field}.instances: ${share} is fewer than the ${shares.get(name)} pods of "${name}" that are named`,
      );
    shares.set(name, share);
  }
  const sum = [...shares.values()].reduce((a, b) => a + b, 0);
  const total = replicaChanges ?? sum;
  return total < sum
    ? invalid(`${field}.replicaChanges: ${total} is fewer than the ${sum} that the rest of ${field} asks for`)
    : valid({ total, shares });
}

/** The template that would make this pod, were it online. */
function templateOf({ spec, components }: Target, pod: string): string | undefined {
  const ordinal = Number(pod.split('-').at(-1));
  return spec.instances?.find(({ name, ordinals: { ranges = [], discrete = [] } = {} }) =>
    spec.flatInstanceOrdinal
      ? discrete.includes(ordinal) || ranges.some(({ start, end }) => start <= ordinal && ordinal <= end)
      : components.some(({ metadata }) => pod === `${metadata.name}-${name}-${ordinal}`),
  )?.name;
}
