// `keelson cluster list`. It loads no schema, engine or controller, so that it starts quickly.
import type { Kind, KubeObject } from '../../api/kind.ts';
import { Cluster } from '../../api/kinds.ts';
import { collectionPath } from '../../kube/paths.ts';
import type { ListFlags } from '../flags.ts';
import { type Columns, printList, printObject } from '../terminal/print.ts';
import { findCluster, ifInstalled, listAll, openSession, type Session } from './session.ts';

export interface ClusterListFlags extends ListFlags {
  readonly status?: readonly string[];
}

/** The API server's own summary of a list, with the CRD's printer columns. */
interface Table {
  readonly columnDefinitions: readonly { readonly name: string; readonly priority: number }[];
  readonly rows: readonly { readonly cells: readonly (string | null)[]; readonly object: KubeObject | null }[] | null;
}

type Row = KubeObject & { readonly cells: readonly (string | null)[] };

export const isAmong = (wanted: readonly string[] | undefined, value?: string | null): boolean =>
  wanted?.some((word) => word.toLowerCase() === value?.toLowerCase()) ?? true;

const createdAt = ({ metadata }: KubeObject): number => Date.parse(metadata.creationTimestamp ?? '');
export const oldestFirst = (a: KubeObject, b: KubeObject): number => createdAt(a) - createdAt(b);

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
  const named = await Promise.all(names.map((name) => findCluster(session, name)));
  if (flags.output !== 'json' && flags.output !== 'yaml') return printTable(session, names, flags);

  const found = names.length > 0 ? named : await listInScope(session, Cluster, flags);
  const clusters = found.filter(({ status }) => isAmong(flags.status, status?.phase));
  const [only] = names.length === 1 ? clusters : [];
  if (only) return printObject(only, flags.output);
  return printList(clusters, { plural: 'clusters', columns: {} }, flags, scopeOf(session, flags));
}

/** Whole objects would be many times the size, and most of the command's time would go into sending and reading them. */
async function printTable(session: Session, names: readonly string[], flags: ClusterListFlags): Promise<void> {
  const { client } = session;
  const namespace = scopeOf(session, flags);
  const includeObject = flags.allNamespaces || flags.showLabels ? 'Metadata' : 'None';
  const answer = client.request<Table>({
    path: collectionPath(Cluster, namespace),
    query: { labelSelector: flags.selector, includeObject },
    headers: { accept: 'application/json;as=Table;g=meta.k8s.io;v=v1' },
  });
  const { columnDefinitions, rows } = await ifInstalled(client, Cluster, answer);

  const headings = columnDefinitions.map(({ name }) => name.toUpperCase());
  const columns: Columns<Row> = Object.fromEntries(
    headings
      .map((heading, index) => [heading, ({ cells }: Row) => cells[index] ?? undefined] as const)
      .filter((_, index) => flags.output === 'wide' || columnDefinitions[index]?.priority === 0),
  );
  const { apiVersion, kind } = Cluster;
  const shown = (rows ?? [])
    .map(({ cells, object }): Row => ({
      apiVersion,
      kind,
      metadata: object?.metadata ?? { name: cells[0] ?? '' },
      cells,
    }))
    .filter(({ metadata }) => names.length === 0 || names.includes(metadata.name))
    .filter(({ cells }) => isAmong(flags.status, cells[headings.indexOf('STATUS')]));
  await printList(shown, { plural: 'clusters', columns }, flags, namespace);
}
