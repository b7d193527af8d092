// What must hold of any replicated group once it is Running, and ways to harm one.
import { expect, onTestFinished } from 'vitest';
import { Claim, Pod } from '../../src/api/core.ts';
import { editCluster, podsOf, rolesOf, untilPhase } from './clusters.ts';
import { dropTraffic } from './network.ts';
import { endpointsOf } from './pods.ts';
import { knowledgeOf, membersOf, primaryOf, type RedisWriter } from './redis.ts';
import { client, type Located } from './sandbox.ts';

/** One primary, which the labels, the Service and every Sentinel name, along with all the replicas and no others. */
export async function expectAgreement(cluster: Located): Promise<Located> {
  const [primary, servers, sentinels] = await Promise.all([
    primaryOf(cluster),
    podsOf(cluster, 'valkey'),
    podsOf(cluster, 'valkey-sentinel'),
  ]);
  const addresses = (pods: Pod[], port: number) => pods.map(({ status }) => `${status?.podIP}:${port}`).toSorted();
  const replicas = servers.filter(({ metadata }) => metadata.name !== primary.name);
  expect(await rolesOf(cluster, 'valkey')).toEqual({
    [primary.name]: 'primary',
    ...Object.fromEntries(replicas.map(({ metadata }) => [metadata.name, 'secondary'])),
  });
  await expect.poll(() => endpointsOf({ ...cluster, name: `${cluster.name}-valkey-valkey` })).toEqual([primary.name]);
  const check = async (sentinel: Pod) =>
    expect(await knowledgeOf({ ...cluster, name: sentinel.metadata.name }, `${cluster.name}-valkey`)).toEqual({
      primary: addresses(
        servers.filter((pod) => !replicas.includes(pod)),
        6379,
      )[0],
      replicas: addresses(replicas, 6379),
      peers: addresses(
        sentinels.filter((pod) => pod !== sentinel),
        26379,
      ),
      quorum: Math.floor(sentinels.length / 2) + 1,
    });
  await Promise.all(sentinels.map(check));
  return primary;
}

/** Waits for the group to recover from harm that its status may not show yet. */
export async function untilAgreement(cluster: Located): Promise<Located> {
  await expect.poll(() => expectAgreement(cluster)).toBeDefined();
  await untilPhase(cluster);
  return primaryOf(cluster);
}

/** Every write acknowledged after `since` reaches every member. */
export async function expectNoWriteLost(cluster: Located, writer: RedisWriter, since = 0, component = 'valkey') {
  await writer.untilWriting();
  const writes = (await writer.acknowledged()).filter(({ at }) => at > since);
  for (const member of await membersOf(cluster, component))
    await expect.poll(() => writer.missingOn(member, writes), { timeout: 10_000 }).toEqual([]);
}

/** Drops every packet to and from the pod. Returns the function that ends that. */
export async function cutOff(pod: Located): Promise<() => Promise<unknown>> {
  const address = (await client.get(Pod, pod))?.status?.podIP;
  return dropPackets(`ip saddr ${address}`, `ip daddr ${address}`);
}

/** Drops what matches any of these nftables expressions, until the test ends. */
export async function dropPackets(...matches: string[]): Promise<() => Promise<unknown>> {
  const heal = await dropTraffic(matches);
  onTestFinished(async () => {
    await heal();
  });
  return heal;
}

/** The member comes back on a new, empty volume. */
export async function loseVolume({ namespace, name }: Located): Promise<void> {
  await client.delete(Claim, { namespace, name: `data-${name}` });
}

export async function stopCluster(cluster: Located): Promise<void> {
  await editCluster(cluster, ({ componentSpecs = [] }) => componentSpecs.forEach((spec) => (spec.stop = true)));
  await untilPhase(cluster, 'Stopped');
}

/** Returns at once. */
export async function startCluster(cluster: Located): Promise<void> {
  await editCluster(cluster, ({ componentSpecs = [] }) => componentSpecs.forEach((spec) => (spec.stop = undefined)));
}
