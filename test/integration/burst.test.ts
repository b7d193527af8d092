// Many Clusters at once, on simulated nodes.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Lease } from '../../src/api/core.ts';
import { Cluster } from '../../src/api/kinds.ts';
import { cluster } from '../support/declared.ts';
import { startSimulation } from '../support/simulation.ts';

const SIZE = 150;
/** Half of the chart's limit. */
const MOST_MEMORY = 512 * 2 ** 20;

let simulation;
beforeAll(async () => {
  simulation = await startSimulation();
});
afterAll(() => simulation?.stop());

test('a burst of Clusters, an invalid one among them, costs the operator neither its lease nor its memory', async () => {
  const { client } = simulation;
  const tenure = async () => (await client.get(Lease, { name: 'keelson' }))?.spec.acquireTime;
  await expect.poll(tenure).toBeDefined();
  const before = await tenure();

  const create = (name, componentDef = 'simulated') =>
    client.create(Cluster, cluster(name, { main: { componentDef } }));
  await Promise.all([create('bad', 'missing'), ...Array.from({ length: SIZE }, (_, n) => create(`db-${n}`))]);
  async function phases() {
    const { Running, Failed } = Object.groupBy(await client.list(Cluster), ({ status }) => status?.phase);
    return [Running?.length, Failed?.length];
  }
  await expect.poll(phases, { timeout: 100_000, interval: 500 }).toEqual([SIZE, 1]);
  expect(await tenure()).toBe(before);
  expect(simulation.peakMemory()).toBeLessThan(MOST_MEMORY);
});
