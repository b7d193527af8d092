// Makes up what the members of Redis shards say, for tests of the plans.
import type { Pod } from '../../src/api/core.ts';
import type { Fate, Group } from '../../src/engines/engine.ts';
import { fingerprintOf, type NodeReport } from '../../src/engines/redis/cluster/report.ts';
import type { Shard } from '../../src/engines/sharder.ts';

/** A member's id is its name unless given. One that is `silent` has no report, and its pod is ready or down. */
export type Sketch = Partial<NodeReport> & { readonly fate?: Fate; readonly silent?: 'ready' | 'down' };

export const fresh: Sketch = { held: true, healthy: false, covered: false };
export const replicaOf = (follows: string, fields: Sketch = {}): Sketch => ({
  follows,
  source: `${follows}:6379`,
  followsOwner: true,
  link: 'up',
  ...fields,
});

/** Members are named `<name>-<index>`. */
export function sketchShard(
  name: string,
  sketches: readonly Sketch[],
  { fate = 'stay', ...fields }: Partial<Group> & { fate?: Shard['fate'] } = {},
): Shard<NodeReport> {
  const reports = new Map<string, NodeReport>();
  const members = sketches.map(({ fate: memberFate = 'stay', silent, ...report }, ordinal) => {
    const id = `${name}-${ordinal}`;
    const conditions = [{ type: 'Ready', status: silent === 'down' ? 'False' : 'True' }];
    const pod: Pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: id }, status: { conditions } };
    const identity = { id, address: { ip: id, port: 6379, bus: 16_379 }, hostname: '', epoch: 1, slots: [], open: [] };
    const condition = { steady: true, held: false, hasKeys: false, healthy: true, method: 'keys' } as const;
    const knowledge = { followsOwner: false, covered: true, known: 0, fingerprint: '' };
    if (!silent) reports.set(id, { ...identity, ...condition, ...knowledge, ...report });
    return { name: id, ordinal, id: ordinal, host: id, fate: memberFate, pod };
  });
  const group = { name, members, founding: false, parameters: {}, accounts: {}, memory: {}, peers: [], ...fields };
  return { group, reports, fate };
}

/** The same shards, once every node knows every other. */
export function acquainted(...shards: Shard<NodeReport>[]): Shard<NodeReport>[] {
  const all = shards.flatMap(({ reports }) => [...reports.values()]);
  const knowledge = { known: all.length, fingerprint: fingerprintOf(all) };
  return shards.map((shard) => ({
    ...shard,
    reports: new Map([...shard.reports].map(([name, report]) => [name, { ...report, ...knowledge }])),
  }));
}
