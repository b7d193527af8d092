// Which components of its Cluster a variable refers to.
import { Cluster, type Component } from '../../../api/kinds.ts';
import { LABEL } from '../../../api/labels.ts';
import { listOf } from '../../../api/problems.ts';
import type { Referent } from '../../../api/variables.ts';
import { shardingDefinitionOf } from '../../cluster/sharding.ts';
import { entriesOf, predecessors, topologyOf } from '../../cluster/topology.ts';
import { unitNameOf } from '../../cluster/units.ts';
import { matches } from '../../definitions/catalogue.ts';
import type { Resolved } from '../resolve.ts';
import { Awaited, InputError, required, type Surroundings } from './surroundings.ts';

export const shortNameOf = ({ metadata }: Component): string => metadata.labels?.[LABEL.component] ?? '';

export const refersToItself = ({ spec }: Resolved, { compDef, multipleClusterObjectOption: several }: Referent) =>
  !compDef || (!several && matches(spec.compDef, compDef));

/** For a variable that does not refer to its own component alone. The answer is the same for all shards of a sharding. */
export function referentsOf(around: Surroundings, resolved: Resolved, referent: Referent): Component[] {
  const { compDef = '', multipleClusterObjectOption: several } = referent;
  const components = around.componentsOf({ namespace: resolved.namespace, name: resolved.cluster });
  const isRequired = (reference: string) =>
    several?.requireAllComponentObjects === true &&
    [...around.catalogue.offers.keys()].some((name) => matches(name, reference) && matches(name, compDef));
  // A pod reads its variables once. Started a moment too early, it would never learn of a component made beside its own.
  const late = unitsOf(around, resolved, components).find(
    ({ wanted, present, comesLater, isSerial, reference }) =>
      present < wanted && (isRequired(reference) || (!comesLater && !(isSerial && present > 0))),
  );
  if (late) throw new Awaited(`${late.name} to be created`);

  const found = components.filter(({ spec }) => matches(spec.compDef, compDef));
  if (found.length > 1 && !several)
    throw new InputError(
      `"${compDef}" matches ${listOf(found.map(shortNameOf), 'and')}, and the definition has no multipleClusterObjectOption for that`,
    );
  return found;
}

/** The Cluster's components and shardings, with how many of each there should be and are. */
function unitsOf(around: Surroundings, resolved: Resolved, components: readonly Component[]) {
  const cluster = required(around, Cluster, { namespace: resolved.namespace, name: resolved.cluster });
  const topology = topologyOf(cluster, around.catalogue, components);
  const entries = topology.ok ? entriesOf(cluster, topology.value) : topology;
  // Nothing is created for a Cluster that is invalid or going, so there is nothing to wait for.
  if (!topology.ok || !entries.ok || cluster.metadata.deletionTimestamp) return [];

  const units = [
    ...entries.value.components.map(({ spec, reference }) => ({
      name: spec.name,
      wanted: 1,
      reference,
      isSerial: false,
    })),
    ...entries.value.shardings.map(({ spec, reference }) => {
      const { template, provisionStrategy } = shardingDefinitionOf(around, spec, reference, undefined)?.spec ?? {};
      return {
        name: spec.name,
        wanted: spec.shards ?? 0,
        reference: spec.template.componentDef || (template?.compDef ?? ''),
        isSerial: provisionStrategy !== 'Parallel',
      };
    }),
  ];
  const names = units.map(({ name }) => name);
  const before = (unit: string) => predecessors(topology.value, 'provision', unit, names);
  const behindUs = before(unitNameOf(resolved.component));
  return units.map((unit) => ({
    ...unit,
    present: components.filter((component) => unitNameOf(component) === unit.name).length,
    comesLater: before(unit.name).some((name) => !behindUs.includes(name)),
  }));
}
