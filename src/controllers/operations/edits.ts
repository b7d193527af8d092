// An edit names a field with its value before and after. So it can be written twice, be reversed, and tell when
// someone else has changed the field. Pure.
import type { KubeObject } from '../../api/kind.ts';
import type { Edit } from '../../api/operations.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';
import { resolveCluster } from '../cluster/resolve.ts';
import { same } from '../digest.ts';
import type { Scene } from './operation.ts';
import { valueAt, withValue } from './paths.ts';
import { allTargets, findTarget, type SpecEntry, type Target, targetsOf } from './target.ts';

/** The edits that one object still lacks. */
export interface Write {
  readonly object: KubeObject;
  readonly edits: readonly Edit[];
}

/** Sets a field of the target's entry in the Cluster, or of one of its variants. */
export function editOf(target: Target, field: readonly string[], to: unknown, entry: SpecEntry = target): Edit {
  const path = [...entry.path, ...field];
  return { kind: 'Cluster', target: target.name, path, from: valueAt(entry.spec, field), to };
}

/** Plans each entry of a request's list for the target that it names. Its problems come to open with their field. */
export function planEach<Entry extends { componentName?: string; componentObjectName?: string }>(
  scene: Scene,
  field: string,
  entries: readonly Entry[] | undefined,
  plan: (entry: Entry, target: Target) => Checked<Edit[]>,
): Checked<Edit[]> {
  return collect(field, entries, (entry) => {
    // It may be a shard that is still to come.
    if (scene.isForecast && entry.componentObjectName) return valid([]);
    const target = findTarget(scene, entry);
    return target.ok ? plan(entry, target.value) : target;
  });
}

export function collect<Entry>(
  field: string,
  entries: readonly Entry[] | undefined,
  plan: (entry: Entry) => Checked<Edit[]>,
): Checked<Edit[]> {
  if (!entries?.length) return invalid(`${field}: list at least one`);
  const plans = entries.map(plan);
  const problems = plans.flatMap((planned, index) =>
    planned.ok ? [] : planned.problems.map((problem) => `${field}[${index}].${problem}`),
  );
  return problems.length > 0
    ? invalid(...problems)
    : valid(plans.flatMap((planned) => (planned.ok ? planned.value : [])));
}

/** Sets a field of the target, and of each variant that `hides` the target's value from its shards. */
export function editsThrough(
  target: Target,
  field: readonly string[],
  to: unknown,
  hides: (spec: SpecEntry['spec']) => unknown,
): Edit[] {
  return [target, ...target.variants.filter(({ spec }) => hides(spec))].map((entry) =>
    editOf(target, field, to, entry),
  );
}

/** The edits as far as they concern each target's first Component. */
export function onFirstShards(scene: Scene, edits: readonly Edit[]): Edit[] {
  const firsts = new Map(targetsOf(scene, edits).map(({ name, components: [first] }) => [name, first?.metadata.name]));
  return edits.flatMap((edit) => {
    const name = firsts.get(edit.target ?? '');
    return !edit.name || edit.name === name ? [{ ...edit, name }] : [];
  });
}

export function reversed(edits: readonly Edit[]): Edit[] {
  return edits.map((edit) => ({ ...edit, from: edit.to, to: edit.from }));
}

export function withEdits<T extends KubeObject>(object: T, edits: readonly Edit[]): T {
  const own = edits.filter(({ kind, name }) => kind === object.kind && (!name || name === object.metadata.name));
  return own.reduce((edited, { path, to }) => withValue(edited, path, to) as T, object);
}

/** What would be wrong with the Cluster after these edits. */
export function clusterProblems(scene: Scene, edits: readonly Edit[]): readonly string[] {
  if (!edits.some(({ kind }) => kind === 'Cluster')) return [];
  const { cluster, catalogue, components, claimsOf } = scene;
  const claims = components.flatMap(claimsOf);
  const resolved = resolveCluster(withEdits(cluster, edits), catalogue, { components, claims });
  return resolved.ok ? [] : resolved.problems;
}

/** Each object that does not have the value after, with the edits that it lacks. */
export function writesOf(scene: Scene, edits: readonly Edit[]): Write[] {
  const targets = new Map(allTargets(scene).map((target) => [target.name, target]));
  const objectsOf = ({ kind, target = '', name }: Edit): readonly KubeObject[] => {
    if (kind === 'Cluster') return [scene.cluster];
    const components = targets.get(target)?.components.filter(({ metadata }) => !name || metadata.name === name) ?? [];
    return kind === 'Component' ? components : components.flatMap((component) => scene.overridesOf(component) ?? []);
  };
  const lacking = new Map<KubeObject, Edit[]>();
  for (const edit of edits) {
    for (const object of objectsOf(edit)) {
      if (!same(valueAt(object, edit.path), edit.to)) lacking.getOrInsert(object, []).push(edit);
    }
  }
  return [...lacking].map(([object, own]) => ({ object, edits: own }));
}

/** Says which field someone else has changed: one that lacks its value after, and is not excused by `isExpected`. */
export function whyOverruled(
  writes: readonly Write[],
  isExpected: (edit: Edit, value: unknown) => boolean,
): string | undefined {
  for (const { object, edits } of writes) {
    const edit = edits.find((candidate) => !isExpected(candidate, valueAt(object, candidate.path)));
    if (edit) {
      const value = JSON.stringify(valueAt(object, edit.path))?.slice(0, 200);
      const change = value === undefined ? 'removed' : `set to ${value}`;
      return `${edit.path.join('.')} of ${object.kind} ${object.metadata.name} was ${change} by someone else, and stays so`;
    }
  }
  return undefined;
}
