// One of the benchmark's engines as a group of three, whose leader is harmed.
import { createCluster } from '../../../test/support/clusters.ts';
import type { Located } from '../../../test/support/sandbox.ts';
import type { Write } from '../../../test/support/writer.ts';
import type { BenchedEngine } from '../../engine.ts';
import { untilSettled } from '../../settling.ts';
import { LEADER_FAULTS } from '../faults.ts';
import type { Client, Scene, Subject } from '../subject.ts';

export function replicated(engine: BenchedEngine): Subject {
  /** A bound on the last writes would also pass the loss of everything, so some are made beforehand. Returns their check. */
  async function store(cluster: Located): Promise<(leader: Located) => Promise<void>> {
    const writer = await engine.startWriter(cluster);
    const stored = await writer.stop();
    return async (leader) => {
      const { length } = await writer.missingOn(leader, stored);
      if (length > 0) throw new Error(`${length} of the ${stored.length} stored keys are lost`);
    };
  }

  async function setScene(cluster: Located): Promise<Scene> {
    const expectStored = await store(cluster);
    async function startClient(member?: string): Promise<Client> {
      const writer = await engine.startWriter(cluster, member);
      async function missingOf(writes: readonly Write[]) {
        const leader = await engine.leaderOf(cluster);
        await expectStored(leader);
        return writer.missingOn(leader, writes);
      }
      return { ...writer, missingOf };
    }
    const victim = await engine.leaderOf(cluster);
    const [follower, loyalist] = await Promise.all([startClient(), startClient(victim.name)]);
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
