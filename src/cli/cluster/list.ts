// `keelson cluster list`. It loads no schema, engine or controller, so that it starts quickly.
import type { Kind, KubeObject } from '../../api/kind.ts';
import { Cluster } from '../../api/kinds.ts';
import type { ListFlags } from '../flags.ts';
import { type Listing, printList, printObject } from '../terminal/print.ts';
import { ageOf } from '../terminal/text.ts';
import { findCluster, listAll, openSession, type Session } from './session.ts';

export interface ClusterListFlags extends ListFlags {
  readonly status?: readonly string[];
}

/** The status also names the components that only the topology asks for. */
function namesOfParts({ componentSpecs = [], shardings = [] }: Cluster['spec'], status: Cluster['status']): string[] {
  return [
    ...new Set([
      ...[...shardings, ...componentSpecs].map(({ name }) => name),
      ...Object.keys(status?.components ?? {}),
    ]),
  ];
}

const CLUSTERS: Listing<Cluster> = {
  plural: 'clusters',
  columns: {
    COMPONENTS: ({ spec, status }) => namesOfParts(spec, status).join(','),
    'TERMINATION-POLICY': ({ spec }) => spec.terminationPolicy,
    STATUS: ({ status }) => status?.phase,
    AGE: ({ metadata }) => ageOf(metadata.creationTimestamp),
  },
  wide: {
    'CLUSTER-DEFINITION': ({ spec }) => spec.clusterDef,
    TOPOLOGY: ({ spec }) => spec.topology,
    MESSAGE: ({ status }) => status?.message,
  },
};

export const isAmong = (wanted: readonly string[] | undefined, value = ''): boolean =>
  wanted?.some((word) => word.toLowerCase() === value.toLowerCase()) ?? true;

/** Undefined for all namespaces. */
export const scopeOf = (session: Session, flags: ListFlags): string | undefined =>
  flags.allNamespaces ? undefined : session.namespace;

export function listInScope<T extends KubeObject>(session: Session, kind: Kind<T>, flags: ListFlags, labels?: string) {
  const labelSelector = [labels, flags.selector].filter(Boolean).join(',') || undefined;
  return listAll(session.client, kind, { namespace: scopeOf(session, flags), labelSelector });
}

export async function list(names: readonly string[], flags: ClusterListFlags): Promise<void> {
  if (names.length > 0 && (flags.allNamespaces || flags.selector))
    throw new Error('names cannot be combined with --all-namespaces or --selector');
  const session = await openSession(flags);
  const found = await (names.length > 0
    ? Promise.all(names.map((name) => findCluster(session, name)))
    : listInScope(session, Cluster, flags));
  const clusters = found.filter(({ status }) => isAmong(flags.status, status?.phase));
  const [only] = names.length === 1 ? clusters : [];
  if (only && flags.output && flags.output !== 'wide') return printObject(only, flags.output);
  return printList(clusters, CLUSTERS, flags, scopeOf(session, flags));
}
