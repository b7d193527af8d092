// One of the benchmark's engines as a group of three, whose leader is harmed.
import { createCluster } from '../../../test/support/clusters.ts';
import type { Located } from '../../../test/support/sandbox.ts';
import type { BenchedEngine } from '../../engine.ts';
import { untilSettled } from '../../settling.ts';
import { LEADER_FAULTS } from '../faults.ts';
import type { Client, Scene, Subject } from '../subject.ts';

export function replicated(engine: BenchedEngine): Subject {
  async function startClient(cluster: Located, member?: string): Promise<Client> {
    const writer = await engine.startWriter(cluster, member);
    return { ...writer, missingOf: async (writes) => writer.missingOn(await engine.leaderOf(cluster), writes) };
  }

  async function setScene(cluster: Located): Promise<Scene> {
    const victim = await engine.leaderOf(cluster);
    const [follower, loyalist] = await Promise.all([startClient(cluster), startClient(cluster, victim.name)]);
    return { victim, follower, loyalist };
  }

  const { title, component } = engine;
  return {
    title,
    targets: [{ title: 'Leader', component, faults: [...LEADER_FAULTS, 'scale-operator', 'lease'], setScene }],
    create: (cluster) => createCluster(cluster, engine.spec()),
    untilWhole: (cluster, stepSeconds, members) => untilSettled({ engine, stepSeconds }, cluster, members),
  };
}
