// `keelson cluster describe`.
import { Secret, Service } from '../../api/core.ts';
import { byName, type KubeObject } from '../../api/kind.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { isApiError } from '../../kube/errors.ts';
import { collectionPath } from '../../kube/paths.ts';
import type { DescribeFlags } from '../flags.ts';
import { printLines, printObject } from '../terminal/print.ts';
import { follow, named, type Watch } from './follow.ts';
import { type AccountSecret, headlineOf, pictureOf, type Sighting, topologyOf } from './picture.ts';
import { clusterSelector, findCluster, madeFor, openSession, type Session } from './session.ts';

export async function describe(name: string, flags: DescribeFlags): Promise<void> {
  const session = await openSession(flags);
  const cluster = await findCluster(session, name);
  if (flags.output) return printObject(cluster, flags.output);
  const [components, services, accounts] = await Promise.all([
    madeFor(session, Component, name),
    madeFor(session, Service, name),
    accountSecrets(session, name),
  ]);
  if (!flags.watch) return printLines(pictureOf({ cluster, components, services, accounts }));

  await follow(session, (watch) => {
    const sight = watchCluster(watch, name);
    const liveServices = watch(Service, { labelSelector: clusterSelector(name) });
    return () => {
      const sighting = sight();
      const gone = [`Cluster ${name} has been deleted`];
      if (!sighting) return { picture: gone, news: gone, isOver: true };
      return {
        picture: pictureOf({ ...sighting, services: liveServices(), accounts }),
        news: [headlineOf(sighting.cluster), ...topologyOf(sighting).news],
      };
    };
  });
}

/** Returns a way to see the Cluster and its Components as they now are, or nothing once it is gone. */
export function watchCluster(watch: Watch, name: string): () => Sighting | undefined {
  const clusters = watch(Cluster, named(name));
  const components = watch(Component, { labelSelector: clusterSelector(name) });
  return () => {
    const [cluster] = clusters();
    return cluster && { cluster, components: components().toSorted(byName) };
  };
}

/** Asks for names alone, so that no password leaves the server. Someone who may not list Secrets is shown none. */
async function accountSecrets({ client, namespace }: Session, cluster: string): Promise<AccountSecret[]> {
  try {
    const { items } = await client.request<{ items: KubeObject[] | null }>({
      path: collectionPath(Secret, namespace),
      query: { labelSelector: `${clusterSelector(cluster)},${LABEL.account}` },
      headers: { accept: 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1' },
    });
    return (items ?? []).map(({ metadata }) => ({
      account: metadata.labels?.[LABEL.account] ?? '',
      component: metadata.labels?.[LABEL.component],
      secret: metadata.name,
    }));
  } catch (error) {
    if (isApiError(error, 403)) return [];
    throw error;
  }
}
