// What the ZooKeeper tests expect of an ensemble, in the words of its servers.
import { expect } from 'vitest';
import { namesOf, podsOf, rolesOf, waitOn } from './clusters.ts';
import { endpointsOf } from './pods.ts';
import type { Located } from './sandbox.ts';
import { leaderOf, membershipOf, modesOf, serverOf, type ZooKeeperWriter } from './zookeeper.ts';

/** The pods, the committed membership and what each server acts as must all be just these ordinals. */
export async function expectEnsemble(cluster: Located, voters: number[], observers: number[] = []): Promise<void> {
  const named = (ordinals: number[], value: unknown) =>
    Object.fromEntries(ordinals.map((ordinal) => [serverOf(cluster, ordinal).name, value]));
  const membership = { ...named(voters, 'participant'), ...named(observers, 'observer') };
  expect(namesOf(await podsOf(cluster))).toEqual(Object.keys(membership).sort());
  expect(await membershipOf(await leaderOf(cluster))).toEqual(membership);
  const voting = expect.stringMatching(/^(leader|follower)$/);
  expect(await modesOf(cluster)).toEqual({ ...named(voters, voting), ...named(observers, 'observer') });
}

/** Waits until every server serves, with its mode as its role label, and each Service leads to the right pods. */
export async function expectRolesToMatch(cluster: Located): Promise<void> {
  const service = (suffix: string) => endpointsOf({ ...cluster, name: `${cluster.name}-zookeeper${suffix}` });
  await waitOn(cluster, 'role labels and Services to match the servers', async () => {
    const modes = await modesOf(cluster);
    const servers = Object.keys(modes);
    const leaders = servers.filter((name) => modes[name] === 'leader');
    expect(Object.values(modes)).not.toContain(undefined);
    expect(leaders).toHaveLength(1);
    expect(await rolesOf(cluster)).toEqual(modes);
    expect(await service('')).toEqual(leaders);
    expect(await service('-readable')).toEqual(servers);
    return true;
  });
}

/** The client must be writing still, and each of these servers must have all that it was ever told was written. */
export async function expectNoWriteLost(writer: ZooKeeperWriter, ...servers: Located[]): Promise<void> {
  await writer.untilWriting();
  const writes = await writer.acknowledged();
  expect(writes.length).toBeGreaterThan(0);
  const missing = await Promise.all(servers.map((server) => writer.missingOn(server, writes)));
  expect(missing).toEqual(servers.map(() => []));
}
