// Whether a running pod still matches the spec, and if not, what it takes to change it.
//
// Revisions are digests of what the user asked for, never of the pod that Keelson builds from it or of what admission
// makes of that. So neither a new operator nor a mutating webhook restarts a database.
import { namedActions } from '../../api/actions.ts';
import type { Pod } from '../../api/core.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { amountOf, type Quantity } from '../../api/quantity.ts';
import { isBuiltIn } from '../definitions/catalogue.ts';
import { digest, isEmpty, same } from '../digest.ts';
import type { Blueprint, Resolved } from './resolve.ts';

export interface Revisions {
  /** Of all that only a new pod can change. */
  readonly pod: string;
  readonly resources: string;
  /** The annotations that say which certificates it starts with. */
  readonly stamps?: Readonly<Record<string, string>>;
}

/** `resizing`: the node is still carrying out a resize. */
export type Change = 'none' | 'resize' | 'resizing' | 'restart';

const amounts = (quantities: Readonly<Record<string, Quantity>> = {}) =>
  Object.fromEntries(Object.entries(quantities).map(([name, quantity]) => [name, amountOf(quantity)]));

export function revisionsOf(
  { spec, definition, engine, inputs }: Resolved,
  blueprint: Blueprint,
  configRevision: string,
  credentials: string,
): Revisions {
  const resources = { requests: amounts(blueprint.resources?.requests), limits: amounts(blueprint.resources?.limits) };
  const resizable = (name: string) =>
    (name === 'cpu' || name === 'memory') &&
    !engine.readAtStart.includes(name) &&
    definition.spec.podUpdatePolicy !== 'ReCreate';
  // A resize can change an amount, but can neither add nor remove one.
  const fixed = (given: Record<string, number>) =>
    Object.entries(given)
      .map(([name, amount]) => (resizable(name) ? name : `${name}=${amount}`))
      .toSorted();
  const asked = {
    definition: definition.metadata.name,
    runtime: isBuiltIn(definition) ? undefined : definition.spec.runtime,
    actions: namedActions(definition.spec, spec.shardingActions).map(([name, { exec, http }]) => [
      name,
      exec?.container,
      exec?.image,
      exec?.env,
      http?.port,
    ]),
    images: blueprint.release.images,
    env: blueprint.env,
    schedulingPolicy: blueprint.schedulingPolicy,
    podOverrides: blueprint.podOverrides,
    claims: blueprint.claims,
    restart: blueprint.annotations?.[ANNOTATION.restart],
    requests: fixed(resources.requests),
    limits: fixed(resources.limits),
    volumes: spec.volumes,
    network: { ...spec.network, hostNetwork: undefined },
    serviceAccountName: spec.serviceAccountName,
    runtimeClassName: spec.runtimeClassName,
    exporter: (spec.disableExporter === false && definition.spec.exporter?.containerName) || undefined,
    configRevision,
    inputs: inputs?.stamp,
    credentials: engine.readAtStart.includes('credentials') ? credentials : undefined,
  };
  // Leaving out what is unset also lets a later version add a field without changing any existing digest.
  return {
    pod: digest(Object.fromEntries(Object.entries(asked).filter(([, value]) => !isEmpty(value)))),
    resources: digest(resources),
  };
}

/** A node enforces whole bytes, so it reports a limit such as 1.1Gi rounded up. */
function enforced(limits?: Readonly<Record<string, Quantity>>) {
  const { memory, ...others } = amounts(limits);
  return { ...others, memory: memory && Math.ceil(memory) };
}

export function changeOf({ metadata: { annotations }, spec, status }: Pod, wanted: Revisions): Change {
  if (annotations?.[ANNOTATION.revision] !== wanted.pod) return 'restart';
  if (annotations[ANNOTATION.resources] !== wanted.resources) return 'resize';
  const condition = (type: string) =>
    status?.conditions?.some((entry) => entry.type === type && entry.status === 'True');
  // The node has no room for it. A new pod may find some elsewhere.
  if (condition('PodResizePending')) return 'restart';
  const main = spec?.containers[0];
  const inForce = status?.containerStatuses?.find(({ name }) => name === main?.name)?.resources;
  const behind = inForce !== undefined && !same(enforced(inForce.limits), enforced(main?.resources?.limits));
  return behind || condition('PodResizeInProgress') ? 'resizing' : 'none';
}
