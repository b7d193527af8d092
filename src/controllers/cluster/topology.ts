// Which components a Cluster has, and in what order they are created, updated and deleted.
import type { ComponentSpec } from '../../api/cluster.ts';
import type { Topology } from '../../api/definitions.ts';
import type { Cluster } from '../../api/kinds.ts';
import { type Checked, choices, invalid, valid } from '../../api/problems.ts';
import { type Catalogue, whyMissing } from '../definitions/catalogue.ts';
import { stagesOf } from '../definitions/check.ts';

export interface Entry {
  readonly spec: ComponentSpec;
  /** What picks its ComponentDefinition. */
  readonly reference: string;
  /** Where its problems are reported. */
  readonly field: string;
}

export function topologyOf({ spec }: Cluster, catalogue: Catalogue): Checked<Topology | undefined> {
  if (!spec.clusterDef)
    return spec.topology ? invalid('spec.topology: needs a clusterDef to be looked up in') : valid(undefined);
  const definition = catalogue.clusterDefinitions.get(spec.clusterDef);
  if (!definition) return invalid(`spec.clusterDef: ${whyMissing(catalogue, 'ClusterDefinition', spec.clusterDef)}`);
  const { topologies = [] } = definition.spec;
  const topology = topologies.find(({ name, default: isDefault }) =>
    spec.topology ? name === spec.topology : isDefault,
  );
  if (topology) return valid(topology);
  return invalid(
    `spec.topology: ${spec.clusterDef} has no ${spec.topology ? `topology "${spec.topology}"` : 'default'}; ${choices(topologies.map(({ name }) => name))}`,
  );
}

function slotOf(topology: Topology | undefined, component: string) {
  const slots = topology?.components ?? [];
  return (
    slots.find(({ name }) => name === component) ??
    slots.find(({ name, template }) => template && component.startsWith(name))
  );
}

export function entriesOf(
  { spec: { componentSpecs = [] } }: Cluster,
  topology: Topology | undefined,
): Checked<Entry[]> {
  const problems: string[] = [];
  const slots = topology?.components ?? [];
  const written = componentSpecs.map((spec, index) => {
    const field = `spec.componentSpecs[${index}]`;
    const slot = slotOf(topology, spec.name);
    if (topology && !slot)
      problems.push(
        `${field}.name: the topology "${topology.name}" has no component "${spec.name}"; ${choices(slots.map(({ name }) => name))}`,
      );
    else if (!slot && !spec.componentDef) problems.push(`${field}.componentDef: is required without a clusterDef`);
    return { spec, field, reference: spec.componentDef || (slot?.compDef ?? '') };
  });
  const implied = slots
    .filter(({ name, template }) => !template && !componentSpecs.some((spec) => spec.name === name))
    .map(({ name, compDef }) => ({
      spec: { name, replicas: 1 },
      field: `spec.componentSpecs[${name}]`,
      reference: compDef,
    }));
  if (written.length + implied.length === 0) problems.push('spec.componentSpecs: list at least one component');
  return problems.length > 0 ? invalid(...problems) : valid([...written, ...implied]);
}

/** The names among `components` that come in an earlier stage than `component`. One that is in no stage waits for none. */
export function predecessors(
  topology: Topology | undefined,
  order: 'provision' | 'update' | 'terminate',
  component: string,
  components: readonly string[],
): string[] {
  const stages = stagesOf(topology?.orders?.[order]);
  const stageOf = (name: string) => stages.findIndex((stage) => stage.includes(slotOf(topology, name)?.name ?? ''));
  return components.filter((other) => stageOf(other) >= 0 && stageOf(other) < stageOf(component));
}
