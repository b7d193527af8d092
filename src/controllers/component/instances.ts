// Which pods a spec asks for, by name.
import type { Component } from '../../api/kinds.ts';
import type { Ordinals } from '../../api/component-spec.ts';
import { type Checked, invalid, valid } from '../../api/problems.ts';

export interface Instance {
  readonly name: string;
  readonly ordinal: number;
  /** The instance template that it follows, if any. */
  readonly template?: string;
}

type Naming = Pick<
  Component['spec'],
  'replicas' | 'instances' | 'ordinals' | 'offlineInstances' | 'flatInstanceOrdinal'
>;

const isGiven = (ordinals: Ordinals = {}): boolean => Boolean(ordinals.ranges?.length || ordinals.discrete?.length);

/** Lowest first and lazily, as a range can be far longer than the number of replicas. */
function* candidates(ordinals: Ordinals = {}): Generator<number> {
  const given = [...(ordinals.ranges ?? []), ...(ordinals.discrete ?? []).map((start) => ({ start, end: start }))];
  let next = 0;
  for (const { start, end } of given.length > 0
    ? given.toSorted((a, b) => a.start - b.start)
    : [{ start: 0, end: Infinity }]) {
    for (next = Math.max(next, start); next <= end; next++) yield next;
  }
}

/** `name` is the Component's full name. */
export function instancesOf(name: string, spec: Naming): Checked<Instance[]> {
  const { replicas = 1, instances: templates = [], flatInstanceOrdinal: flat } = spec;
  const templated = templates.reduce((sum, template) => sum + (template.replicas ?? 1), 0);
  if (templated > replicas)
    return invalid(`instances: the templates ask for ${templated} replicas, but the component has ${replicas}`);

  const groups = [
    ...templates.map(({ name: template, replicas: count = 1, ordinals }, index) => ({
      template,
      count,
      ordinals,
      field: `instances[${index}].ordinals`,
    })),
    { template: undefined, count: replicas - templated, ordinals: spec.ordinals, field: 'ordinals' },
  ];
  const taken = new Set(spec.offlineInstances);
  const instances: Instance[] = [];
  for (const { template, count, ordinals, field } of groups) {
    // Otherwise a pod's name would depend on the sizes of the other templates, and resizing one would rename the rest.
    if (flat && template && !isGiven(ordinals)) return invalid(`${field}: is required with flatInstanceOrdinal`);
    const goal = instances.length + count;
    for (const ordinal of candidates(ordinals)) {
      if (instances.length === goal) break;
      const podName = [name, flat ? undefined : template, ordinal].filter((part) => part !== undefined).join('-');
      if (!taken.has(podName)) instances.push({ name: podName, ordinal, template });
      taken.add(podName);
    }
    if (instances.length < goal)
      return invalid(`${field}: too few for ${count} replicas, once offline and taken ones are left out`);
  }
  return valid(instances.toSorted(byOrdinal));
}

export function byOrdinal(a: Instance, b: Instance): number {
  return a.ordinal - b.ordinal || (a.template ?? '').localeCompare(b.template ?? '');
}
