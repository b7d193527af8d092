// Turns the flags of `cluster create` into a Cluster. All that it knows of an engine comes from the catalogue. Pure.
import type { ComponentSpec } from '../../api/cluster.ts';
import { Cluster, type ComponentDefinition } from '../../api/kinds.ts';
import { choices } from '../../api/problems.ts';
import { topologyOf } from '../../controllers/cluster/topology.ts';
import { type Catalogue, matches, type Offer } from '../../controllers/definitions/catalogue.ts';
import { wholeNumber } from '../flags.ts';
import { bytes, cores } from './amounts.ts';

export interface Sizing {
  readonly version?: string;
  readonly replicas?: number;
  readonly cpu?: string;
  readonly memory?: string;
  readonly storage?: string;
}

export interface Wishes extends Sizing {
  readonly namespace?: string;
  readonly topology?: string;
  readonly storageClassName?: string;
  readonly terminationPolicy: Cluster['spec']['terminationPolicy'];
  readonly volumesOnDelete?: 'Retain' | 'Delete';
  readonly nodeLabels?: Readonly<Record<string, string>>;
  readonly disableExporter?: boolean;
  /** Each is `COMPONENT.FLAG=VALUE`. */
  readonly set?: readonly string[];
}

interface Slot {
  readonly name: string;
  /** What picks its ComponentDefinition. */
  readonly compDef: string;
}

const SIZING: Readonly<Record<string, (text: string) => string | number>> = {
  version: String,
  replicas: wholeNumber,
  cpu: cores,
  memory: bytes,
  storage: bytes,
};

/** A ClusterDefinition's name, or the protocol of a ComponentDefinition that no topology uses. */
export function engineNames({ clusterDefinitions, offers }: Catalogue): string[] {
  const slots = [...clusterDefinitions.values()].flatMap(({ spec }) =>
    (spec.topologies ?? []).flatMap(({ components = [] }) => components),
  );
  const alone = [...offers]
    .filter(([name]) => !slots.some(({ compDef }) => matches(name, compDef)))
    .map(([, { definition }]) => aliasOf(definition));
  return [...new Set([...clusterDefinitions.keys(), ...alone])].toSorted();
}

function aliasOf({ metadata: { name }, spec: { serviceKind = name } }: ComponentDefinition): string {
  return name.startsWith(serviceKind.toLowerCase()) ? serviceKind.toLowerCase() : name;
}

export function clusterOf(engine: string, name: string, wishes: Wishes, catalogue: Catalogue): Cluster {
  const { namespace, terminationPolicy, nodeLabels } = wishes;
  const head = { apiVersion: Cluster.apiVersion, kind: Cluster.kind, metadata: { name, namespace } };
  const clusterDef = catalogue.clusterDefinitions.has(engine) ? engine : undefined;
  if (!clusterDef && !catalogue.offers.has(engine) && !engineNames(catalogue).includes(engine))
    throw new Error(`there is no engine "${engine}"; ${choices(engineNames(catalogue))}`);
  if (!clusterDef && wishes.topology)
    throw new Error(`${engine} has only one topology; leave out --topology and --mode`);

  const found = topologyOf({ ...head, spec: { terminationPolicy, clusterDef, topology: wishes.topology } }, catalogue);
  if (!found.ok) throw new Error(found.problems.join('\n').replace(/^spec\.topology: /, ''));
  const topology = found.value;
  const slots: readonly Slot[] = topology?.components ?? [{ name: componentNameOf(engine), compDef: engine }];
  const main = slots.find((slot) => slot.name === engine) ?? slots[0];
  const overrides = overridesOf(wishes.set ?? [], slots);

  const componentSpecs = slots.map((slot) => {
    const offers = [...catalogue.offers].flatMap(([offered, offer]) => (matches(offered, slot.compDef) ? [offer] : []));
    const sizing = { ...(slot === main ? wishes : sharedSizing(wishes, offers)), ...overrides.get(slot.name) };
    return {
      name: slot.name,
      componentDef: topology ? undefined : slot.compDef,
      ...componentOf(offers[0]?.definition, sizing, { ...wishes, topology: topology?.name }),
    };
  });
  const schedulingPolicy = nodeLabels && { nodeSelector: nodeLabels };
  return {
    ...head,
    spec: { terminationPolicy, clusterDef, topology: topology?.name, schedulingPolicy, componentSpecs },
  };
}

/** A definition's name may end in a version, which a component's name has neither the room nor the dots for. */
const componentNameOf = (engine: string): string =>
  engine
    .replace(/(-\d|\.).*/, '')
    .slice(0, 22)
    .replace(/-+$/, '');

/** A helper component, such as a sentinel, follows the main one's version if it comes in that version. */
function sharedSizing({ version }: Sizing, offers: readonly Offer[]): Sizing {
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

function componentOf(definition: ComponentDefinition | undefined, sizing: Sizing, wishes: Wishes) {
  const { cpu, memory = '512Mi', storage = '20Gi' } = sizing;
  const { minReplicas = 1, maxReplicas = Infinity } = definition?.spec.replicasLimit ?? {};
  const usual = wishes.topology?.startsWith('standalone') ? 1 : 3;
  const volume = definition && dataVolumeOf(definition);
  if (definition && !volume && sizing.storage)
    throw new Error(`${definition.metadata.name} declares no volume for data; leave out --storage`);
  const claim = { storageClassName: wishes.storageClassName, resources: { requests: { storage } } };
  const whenDeleted = wishes.volumesOnDelete ?? (wishes.terminationPolicy === 'WipeOut' ? 'Delete' : 'Retain');
  return {
    serviceVersion: sizing.version,
    replicas: sizing.replicas ?? Math.min(Math.max(usual, minReplicas), maxReplicas),
    disableExporter: wishes.disableExporter,
    // A CPU limit slows a server's start and its elections, so there is none unless one is asked for.
    resources: { requests: { cpu: cpu ?? '250m', memory }, limits: { ...(cpu && { cpu }), memory } },
    persistentVolumeClaimRetentionPolicy: { whenDeleted },
    volumeClaimTemplates: volume ? [{ name: volume, spec: claim }] : undefined,
  } satisfies Partial<ComponentSpec>;
}

function dataVolumeOf({ spec }: ComponentDefinition): string | undefined {
  const mounts = spec.runtime.containers.flatMap(({ volumeMounts = [] }) => volumeMounts);
  return (mounts.find(({ name }) => name === 'data') ?? spec.volumes?.[0])?.name;
}
