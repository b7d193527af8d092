// Turns the flags of `cluster create` into a Cluster. All that it knows of an engine comes from the catalogue. Pure.
import type { ComponentSpec } from '../../api/cluster.ts';
import { Cluster, type ComponentDefinition } from '../../api/kinds.ts';
import { choices } from '../../api/problems.ts';
import type { Catalogue } from '../../controllers/definitions/catalogue.ts';
import { wholeNumber } from '../flags.ts';
import { bytes, cores } from './amounts.ts';
import { firstParametersOf, serviceRefsOf } from './inputs.ts';
import { type Layout, layoutOf, type Slot } from './layout.ts';

export interface Sizing {
  readonly version?: string;
  readonly replicas?: number;
  readonly shards?: number;
  readonly cpu?: string;
  readonly memory?: string;
  readonly storage?: string;
}

/** The sizing is that of the component that holds the data. */
export interface Wishes extends Sizing {
  readonly namespace?: string;
  readonly topology?: string;
  readonly storageClassName?: string;
  readonly terminationPolicy: Cluster['spec']['terminationPolicy'];
  readonly volumesOnDelete?: 'Retain' | 'Delete';
  readonly nodeLabels?: Readonly<Record<string, string>>;
  readonly disableExporter?: 'true' | 'false';
  readonly tls?: boolean;
  /** Each is `COMPONENT.FLAG=VALUE`. */
  readonly set?: readonly string[];
  /** The names of ServiceDescriptors, by the reference that each supplies. */
  readonly serviceRef?: Readonly<Record<string, string>>;
  readonly parameter?: Readonly<Record<string, string>>;
}

const SIZING: Readonly<Record<string, (text: string) => string | number>> = {
  version: String,
  replicas: wholeNumber,
  shards: wholeNumber,
  cpu: cores,
  memory: bytes,
  storage: bytes,
};

export function clusterOf(engine: string, name: string, wishes: Wishes, catalogue: Catalogue): Cluster {
  const { namespace, terminationPolicy, nodeLabels } = wishes;
  const layout = layoutOf(catalogue, engine, wishes.topology);
  const { clusterDef, topology, slots } = layout;
  const overrides = overridesOf(wishes.set ?? [], slots);
  const configs = firstParametersOf(slots, wishes.parameter);
  const serviceRefs = serviceRefsOf(slots, wishes.serviceRef);
  const filled = slots.map((slot, index) => {
    const sizing = { ...(index === 0 ? wishes : sharedSizing(wishes, slot)), ...overrides.get(slot.name) };
    if (sizing.shards !== undefined && !slot.isSharding)
      throw new Error(`${slot.name} is not sharded; leave out --shards, or choose a sharded topology`);
    return {
      ...slot,
      shards: sizing.shards,
      spec: { ...componentOf(layout, slot, sizing, wishes), configs: configs[index], serviceRefs: serviceRefs[index] },
    };
  });
  const componentSpecs = filled
    .filter(({ isSharding }) => !isSharding)
    .map(({ name, spec }) => ({ name, componentDef: clusterDef ? undefined : engine, ...spec }));
  const shardings = filled
    .filter(({ isSharding }) => isSharding)
    .map(({ name, spec, minShards = 1, shards = Math.max(3, minShards) }) => ({ name, shards, template: spec }));
  return {
    apiVersion: Cluster.apiVersion,
    kind: Cluster.kind,
    metadata: { name, namespace },
    spec: {
      terminationPolicy,
      clusterDef,
      topology,
      schedulingPolicy: nodeLabels && { nodeSelector: nodeLabels },
      componentSpecs: componentSpecs.length > 0 ? componentSpecs : undefined,
      shardings: shardings.length > 0 ? shardings : undefined,
    },
  };
}

/** A helper component, such as a sentinel, follows the main one's version if it comes in that version. */
function sharedSizing({ version }: Sizing, { offers }: Slot): Sizing {
  const isOffered = offers.some(({ releases }) => releases.some(({ serviceVersion }) => serviceVersion === version));
  return isOffered ? { version } : {};
}

function overridesOf(settings: readonly string[], slots: readonly Slot[]): Map<string, Sizing> {
  const overrides = new Map<string, Sizing>();
  const components = slots.map(({ name }) => name);
  for (const setting of settings) {
    const [, component = '', flag = '', value = ''] = /^([^.=]+)\.([^=]+)=(.+)$/.exec(setting) ?? [];
    const parse = Object.hasOwn(SIZING, flag) ? SIZING[flag] : undefined;
    if (!parse)
      throw new Error(`--set ${setting}: write COMPONENT.FLAG=VALUE; for FLAG, ${choices(Object.keys(SIZING))}`);
    if (!components.includes(component))
      throw new Error(`--set ${setting}: there is no component "${component}"; ${choices(components)}`);
    overrides.set(component, { ...overrides.get(component), [flag]: parse(value) });
  }
  return overrides;
}

function usualReplicas({ topology = '' }: Layout, { offers, isSharding }: Slot): number {
  const { replicasLimit, roles = [] } = offers[0]?.definition.spec ?? {};
  const { minReplicas = 1, maxReplicas = Infinity } = replicasLimit ?? {};
  // Two members that vote among themselves cannot survive the loss of one.
  const isPair = isSharding && !roles.some(({ participatesInQuorum }) => participatesInQuorum);
  const usual = topology.startsWith('standalone') ? 1 : isPair ? 2 : 3;
  return Math.min(Math.max(usual, minReplicas), maxReplicas);
}

function componentOf(layout: Layout, slot: Slot, sizing: Sizing, wishes: Wishes): Omit<ComponentSpec, 'name'> {
  const definition = slot.offers[0]?.definition;
  const usualMemory = definition?.spec.runtime.containers[0]?.resources?.requests?.memory ?? '512Mi';
  const { cpu, memory = usualMemory, storage = '20Gi' } = sizing;
  const volume = definition && dataVolumeOf(definition);
  if (definition && !volume && sizing.storage)
    throw new Error(`${definition.metadata.name} declares no volume for data; leave out --storage`);
  const claim = { storageClassName: wishes.storageClassName, resources: { requests: { storage } } };
  const whenDeleted = wishes.volumesOnDelete ?? (wishes.terminationPolicy === 'WipeOut' ? 'Delete' : 'Retain');
  return {
    serviceVersion: sizing.version,
    replicas: sizing.replicas ?? usualReplicas(layout, slot),
    disableExporter: wishes.disableExporter && wishes.disableExporter === 'true',
    tls: wishes.tls,
    // A CPU limit slows a server's start and its elections, so there is none unless one is asked for.
    resources: { requests: { cpu: cpu ?? '250m', memory }, limits: { ...(cpu && { cpu }), memory } },
    persistentVolumeClaimRetentionPolicy: { whenDeleted },
    volumeClaimTemplates: volume ? [{ name: volume, spec: claim }] : undefined,
  };
}

function dataVolumeOf({ spec }: ComponentDefinition): string | undefined {
  const mounts = spec.runtime.containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  return (mounts.find(({ name }) => name === 'data') ?? spec.volumes?.[0])?.name;
}
