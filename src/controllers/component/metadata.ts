// The names, labels and owner of the objects that a component is made of.
import type { Kind, KubeObject, Metadata } from '../../api/kind.ts';
import { ANNOTATION, componentLabels, LABEL } from '../../api/labels.ts';
import { ownedBy } from '../store.ts';
import type { Resolved } from './resolve.ts';

type Extras = Pick<Metadata, 'labels' | 'annotations'>;

/**
 * The head of an object that holds data, or the key to it. It has no owner, so the garbage collector never takes it,
 * whatever is deleted around it: only the retention policy does.
 */
export function keptObject(
  { apiVersion, kind }: Kind,
  resolved: Resolved,
  name: string,
  { labels, annotations }: Extras = {},
): KubeObject {
  const { namespace, cluster, shortName, component } = resolved;
  const ofShard = Object.entries(component.metadata.labels ?? {}).filter(
    ([key]) => key === LABEL.sharding || key === LABEL.shardTemplate,
  );
  return {
    apiVersion,
    kind,
    metadata: {
      name,
      namespace,
      labels: { ...labels, ...Object.fromEntries(ofShard), ...componentLabels(cluster, shortName) },
      annotations,
    },
  };
}

/** The head of an object that goes with its Component. */
export function ownedObject(kind: Kind, resolved: Resolved, name: string, extras?: Extras): KubeObject {
  const head = keptObject(kind, resolved, name, extras);
  return { ...head, metadata: { ...head.metadata, ownerReferences: ownedBy(resolved.component) } };
}

/** Lays Keelson's labels and annotations over the user's, and notes the user's keys so that they can be removed later. */
export function withUserKeys(user: Extras, own: Extras): Extras {
  const keys = [...Object.keys(user.labels ?? {}), ...Object.keys(user.annotations ?? {})].toSorted().join(',');
  return {
    labels: { ...user.labels, ...own.labels },
    annotations: { ...user.annotations, ...own.annotations, ...(keys && { [ANNOTATION.userKeys]: keys }) },
  };
}

type Changes = Record<string, string | null>;

/** The merge patch that gives `existing` these labels and annotations, and leaves those of others alone. Null removes a key. */
export function metadataPatch(existing: Metadata, wanted: { labels?: Changes; annotations?: Changes }) {
  const earlier = [...(existing.annotations?.[ANNOTATION.userKeys]?.split(',') ?? []), ANNOTATION.userKeys];
  const differences = (actual: Record<string, string> = {}, target: Changes = {}) =>
    Object.entries({ ...Object.fromEntries(earlier.map((key) => [key, null])), ...target }).filter(
      ([key, value]) => (actual[key] ?? null) !== value,
    );
  const labels = differences(existing.labels, wanted.labels);
  const annotations = differences(existing.annotations, wanted.annotations);
  return labels.length + annotations.length > 0
    ? { labels: Object.fromEntries(labels), annotations: Object.fromEntries(annotations) }
    : undefined;
}
