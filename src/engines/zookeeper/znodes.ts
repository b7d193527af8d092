// Makes and removes the nodes that applications use as their chroot.
import { setMaxListeners } from 'node:events';
import type { Pod } from '../../api/core.ts';
import type { Group } from '../engine.ts';
import { inSession, logInAsAdmin, type Route } from './reach.ts';
import { NO_NODE, NODE_EXISTS, NOT_EMPTY, ZooKeeperError } from './wire.ts';

/** How long one call goes on deleting. */
const TURN_MS = 3000;
/** How many siblings are dealt with at once. */
const BATCH = 200;

const tolerating =
  (...codes: number[]) =>
  (error: unknown): undefined => {
    if (!(error instanceof ZooKeeperError && codes.includes(error.code))) throw error;
  };

export interface Chroot {
  readonly path: string;
  /** Whether its ACLs count. If not, Keelson works as the superuser. */
  readonly obeysAcls: boolean;
}

/** One that exists is left as it is. */
export function createZnode(route: Route, group: Group, pod: Pod, { path, obeysAcls }: Chroot): Promise<void> {
  return inSession(route, group, pod, async (session, signal) => {
    if (!obeysAcls) await logInAsAdmin(session, group, signal);
    await session.create(path, signal).catch(tolerating(NODE_EXISTS));
  });
}

/** Deletes, for a short while, a node and all below it. Says whether the node is gone. */
export function deleteZnode(route: Route, group: Group, pod: Pod, { path: root, obeysAcls }: Chroot): Promise<boolean> {
  return inSession(route, group, pod, async (session, signal) => {
    if (!obeysAcls) await logInAsAdmin(session, group, signal);
    setMaxListeners(BATCH, signal);
    const endsAt = performance.now() + TURN_MS;
    const isGone = (path: string) =>
      session.delete(path, signal).then(
        () => true,
        (error: unknown) => tolerating(NO_NODE, NOT_EMPTY)(error) ?? (error as ZooKeeperError).code === NO_NODE,
      );
    // The nodes that were found not to be empty, the deepest last.
    const parents = (await isGone(root)) ? [] : [root];
    for (let parent = parents.at(-1); parent && performance.now() < endsAt; parent = parents.at(-1)) {
      const children = (await session.children(parent, signal).catch(tolerating(NO_NODE))) ?? [];
      if (children.length === 0 && (await isGone(parent))) parents.pop();
      for (let start = 0; start < children.length && performance.now() < endsAt; start += BATCH) {
        const paths = children.slice(start, start + BATCH).map((name) => `${parent}/${name}`);
        const gone = await Promise.all(paths.map(isGone));
        parents.push(...paths.filter((_, index) => !gone[index]));
      }
    }
    return parents.length === 0;
  });
}
