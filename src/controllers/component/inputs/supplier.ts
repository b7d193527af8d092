// Keeps each component's inputs current, working them out again only when something that they were read from changes.
import { ConfigMap, Secret, Service } from '../../../api/core.ts';
import { byName, keyOf, type Kind, type KubeObject, type Ref } from '../../../api/kind.ts';
import { Cluster, Component, ServiceDescriptor } from '../../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../../api/labels.ts';
import type { Context } from '../../controller.ts';
import { onDefinitionChange } from '../../definitions/controller.ts';
import { same } from '../../digest.ts';
import { scopeOf } from '../../store.ts';
import type { Resolved } from '../resolve.ts';
import { labelledFor, ownedFor } from '../stored.ts';
import { missingAccess } from './access.ts';
import { supplied } from './delivery.ts';
import { hasInputs, supplyOf } from './inputs.ts';
import { Memo } from './memo.ts';
import { objectKey, Outsiders } from './outsiders.ts';
import type { Surroundings } from './surroundings.ts';
import { orphanedParameters } from './unmanaged.ts';

const SWEEP_MS = 60_000;
const SUPPLY = 'supply/';
const DEFINITIONS = 'definitions';
const membersKey = (cluster: Ref): string => `components/${keyOf(cluster)}`;
const rolesKey = (component: Ref): string => `roles/${keyOf(component)}`;

const rolesOf = (component?: Component) => component?.status?.members?.map(({ name, role }) => ({ name, role })) ?? [];

/** All that is read of a Cluster or Component. A status changes all the time, and would have each shard stir every other. */
function essenceOf({ metadata }: KubeObject, kind: Kind): unknown {
  const { uid, generation, deletionTimestamp, annotations, labels } = metadata;
  return [
    uid,
    generation,
    deletionTimestamp,
    kind === Cluster ? [annotations, labels] : annotations?.[ANNOTATION.hostPorts],
  ];
}

export class Supplier {
  readonly #context: Context;
  readonly #memo: Memo;
  readonly #outsiders: Outsiders;
  readonly #sweeper: NodeJS.Timeout;

  constructor(context: Context, enqueue: (key: string) => void) {
    const { store } = context;
    const memo = new Memo((key) => key.startsWith(SUPPLY) && enqueue(key.slice(SUPPLY.length)));
    this.#context = context;
    this.#memo = memo;
    this.#outsiders = new Outsiders(store.client, (key) => memo.changed(key));
    this.#sweeper = setInterval(() => this.#outsiders.keepOnly((key) => memo.isRead(key)), SWEEP_MS).unref();

    onDefinitionChange(store, () => memo.changed(DEFINITIONS));
    for (const kind of [Cluster, Component, Service, Secret, ConfigMap, ServiceDescriptor] as Kind[]) {
      store.cache(kind).onChange((current, previous) => {
        const { metadata } = current ?? previous ?? {};
        if (!metadata) return;
        if (kind === Component && !same(rolesOf(current as Component), rolesOf(previous as Component)))
          memo.changed(rolesKey(metadata));
        const hasStatus = kind === Cluster || kind === Component;
        if (hasStatus && current && previous && same(essenceOf(current, kind), essenceOf(previous, kind))) return;
        memo.changed(objectKey(kind, metadata));
        if (kind === Component) memo.changed(membersKey({ ...metadata, name: metadata.labels?.[LABEL.cluster] ?? '' }));
      });
    }
  }

  /** The component with its inputs or, while those cannot be had, with the last good ones. After `Unread` it is queued again. */
  supply(resolved: Resolved): Resolved {
    if (!hasInputs(resolved)) return resolved;
    const { store } = this.#context;
    const { component } = resolved;
    const supply = this.#memo.remember(SUPPLY + keyOf(component.metadata), () => {
      this.#memo.read(DEFINITIONS);
      this.#memo.read(objectKey(Component, component.metadata));
      return supplyOf(this.#surroundings(), resolved);
    });
    const configMaps = ownedFor(store, ConfigMap, component);
    return supplied(
      resolved,
      orphanedParameters(resolved, configMaps) ?? missingAccess(store, resolved) ?? supply,
      configMaps,
      labelledFor(store, Secret, component),
    );
  }

  close(): void {
    clearInterval(this.#sweeper);
    this.#outsiders.keepOnly(() => false);
  }

  #surroundings(): Surroundings {
    const { store, clusterDomain, catalogue } = this.#context;
    const memo = this.#memo;
    return {
      clusterDomain,
      catalogue: catalogue(),
      get: (kind, ref) => {
        memo.read(objectKey(kind, ref));
        const mayBeOutside = kind.kind === ConfigMap.kind || kind.kind === Secret.kind;
        return store.get(kind, ref) ?? (mayBeOutside ? this.#outsiders.get(kind, ref) : undefined);
      },
      getOwn: (kind, ref) => {
        memo.read(objectKey(kind, ref));
        return store.get(kind, ref);
      },
      componentsOf(cluster) {
        memo.read(membersKey(cluster));
        return store
          .cache(Component)
          .byIndex('cluster', scopeOf(cluster.namespace, cluster.name))
          .filter(({ metadata }) => !metadata.deletionTimestamp)
          .toSorted(byName);
      },
      holdersOf({ metadata }, roles) {
        memo.read(rolesKey(metadata));
        return rolesOf(store.get(Component, metadata)).flatMap(({ name, role }) =>
          role && roles.includes(role) ? [name] : [],
        );
      },
      shared: (key, compute) =>
        memo.remember(`shared/${key}`, () => {
          memo.read(DEFINITIONS);
          return compute();
        }),
    };
  }
}
