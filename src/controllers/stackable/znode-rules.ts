// Which node a ZookeeperZnode may have. Deleting one deletes all below its node, so no two may overlap. Pure.
import { isSharedWith } from '../../api/consent.ts';
import { keyOf } from '../../api/kind.ts';
import type { ZookeeperCluster, ZookeeperZnode } from '../../api/stackable-kinds.ts';
import type { Chroot } from '../../engines/zookeeper/znodes.ts';
import { discoveryOf } from './discovery.ts';
import { overrideProblems } from './object-overrides.ts';

export type Holding = NonNullable<NonNullable<ZookeeperZnode['status']>['held']>;

const ownPathOf = ({ metadata }: ZookeeperZnode): string => `/znode-${metadata.uid}`;

/** A path that was written to the status may be anyone's, so Keelson does there only what any client could. */
export const chrootOf = (znode: ZookeeperZnode, path: string): Chroot => ({
  path,
  obeysAcls: path !== ownPathOf(znode),
});

export function wishOf(znode: ZookeeperZnode): Holding {
  const { metadata, spec, status } = znode;
  const { clusterRef } = spec;
  return {
    cluster: keyOf({ name: clusterRef.name, namespace: clusterRef.namespace || metadata.namespace }),
    path: status?.znodePath || ownPathOf(znode),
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
