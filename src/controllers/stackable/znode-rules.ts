// Which node a ZookeeperZnode may have. Deleting one deletes all below its node, so no two may overlap. Pure.
import { keyOf } from '../../api/kind.ts';
import type { ZookeeperCluster, ZookeeperZnode } from '../../api/stackable-kinds.ts';
import { isSharedWith } from '../component/inputs/surroundings.ts';
import { discoveryOf } from './discovery.ts';
import { overrideProblems } from './object-overrides.ts';

export type Holding = NonNullable<NonNullable<ZookeeperZnode['status']>['held']>;

export function wishOf({ metadata, spec: { clusterRef }, status }: ZookeeperZnode): Holding {
  return {
    cluster: keyOf({ name: clusterRef.name, namespace: clusterRef.namespace || metadata.namespace }),
    path: status?.znodePath || `/znode-${metadata.uid}`,
  };
}

export const admits = (zookeeper: ZookeeperCluster, { metadata: { namespace = '' } }: ZookeeperZnode): boolean =>
  zookeeper.metadata.namespace === namespace || isSharedWith(zookeeper, namespace);

/** It has to pass through a connection string, which has no way to escape anything. */
const PATH = /^(\/(?!\.\.?(\/|$))[\w.:@=+-]+)+$/;
const MAX_PATH_LENGTH = 1024;

const isWithin = (path: string, root: string): boolean => `${path}/`.startsWith(`${root}/`);

/** `others` are the ZookeeperZnodes that hold a node in the same cluster. */
export function pathProblem(
  znode: ZookeeperZnode,
  path: string,
  others: readonly ZookeeperZnode[],
): string | undefined {
  if (path === '/') return "/ holds everyone's data; choose a node below it";
  if (path.length > MAX_PATH_LENGTH || !PATH.test(path))
    return `write a path such as /my-app, of at most ${MAX_PATH_LENGTH} letters, digits and marks among _.:@=+-`;
  if (isWithin(path, '/zookeeper')) return "/zookeeper is ZooKeeper's own";
  const rival = others.find(({ metadata, status }) => {
    const theirs = status?.held?.path;
    return metadata.uid !== znode.metadata.uid && theirs && (isWithin(path, theirs) || isWithin(theirs, path));
  });
  if (!rival) return undefined;
  const { name, namespace } = rival.metadata;
  return `${path} overlaps the node of ${namespace === znode.metadata.namespace ? `ZookeeperZnode ${name}` : 'a ZookeeperZnode in another namespace'}`;
}

export const znodeProblems = (znode: ZookeeperZnode): string[] =>
  overrideProblems([discoveryOf(znode, { hosts: [] })], znode.spec.objectOverrides);
