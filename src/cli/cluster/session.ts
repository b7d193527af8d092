// The connection and namespace that a command works in, and how it finds what the user named there.
import type { Kind, KubeObject } from '../../api/kind.ts';
import { Cluster } from '../../api/kinds.ts';
import { clusterLabels, selectorOf } from '../../api/labels.ts';
import { choices } from '../../api/problems.ts';
import type { Client, ListOptions } from '../../kube/client.ts';
import { connect } from '../../kube/connect.ts';
import { isApiError } from '../../kube/errors.ts';
import type { TargetFlags } from '../flags.ts';
import { shellWord } from '../terminal/text.ts';

export interface Session {
  readonly client: Client;
  readonly namespace: string;
  /** A `keelson cluster` command to suggest, with the flags that make it reach the same place. */
  readonly suggest: (words: string) => string;
  readonly kubectl: (words: string) => string;
}

export async function openSession(flags: TargetFlags): Promise<Session> {
  const client = await connect(flags);
  const { namespace, context, kubeconfig } = flags;
  const target = Object.entries({ '-n': namespace, '--context': context, '--kubeconfig': kubeconfig }).flatMap(
    ([flag, value]) => (value ? [flag, shellWord(value)] : []),
  );
  return {
    client,
    namespace: namespace || client.namespace,
    suggest: (words) => ['keelson cluster', words, ...target].join(' '),
    kubectl: (words) => ['kubectl', words, ...target].join(' '),
  };
}

export function listAll<T extends KubeObject>(client: Client, kind: Kind<T>, options: ListOptions): Promise<T[]> {
  return ifInstalled(client, kind, client.list(kind, options));
}

/** A list is missing only if its CRD is. */
export async function ifInstalled<T>(client: Client, kind: Kind, listing: Promise<T>): Promise<T> {
  try {
    return await listing;
  } catch (error) {
    if (!isApiError(error, 404)) throw error;
    const server = client.endpoint.server.origin;
    throw new Error(`the Kubernetes at ${server} has no ${kind.plural}; run \`keelson install\`, or check the context`);
  }
}

/** Throws if there is none, with the names that there are. */
export async function find<T extends KubeObject>({ client, namespace }: Session, kind: Kind<T>, name: string) {
  const found = await client.get(kind, { namespace, name });
  if (found) return found;
  const others = (await listAll(client, kind, { namespace })).map(({ metadata }) => metadata.name);
  const advice = others.length > 0 ? choices(others) : 'name another namespace with -n';
  throw new Error(`there is no ${kind.kind} "${name}" in namespace ${namespace}; ${advice}`);
}

export const findCluster = (session: Session, name: string): Promise<Cluster> => find(session, Cluster, name);

export const clusterSelector = (cluster: string): string => selectorOf(clusterLabels(cluster));

/** What Keelson has made of one kind for a Cluster. */
export function madeFor<T extends KubeObject>({ client, namespace }: Session, kind: Kind<T>, cluster: string) {
  return client.list(kind, { namespace, labelSelector: clusterSelector(cluster) });
}
