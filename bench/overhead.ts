// Row 9: what runs in a member's pod besides its server, and the memory that it takes.
import { podsOf, waitOn } from '../test/support/clusters.ts';
import { client, type Located } from '../test/support/sandbox.ts';
import type { Context } from './measure.ts';
import type { Result } from './report.ts';

/** The part of the kubelet's summary that is read here. */
interface Summary {
  readonly pods: readonly {
    readonly podRef: { readonly uid: string };
    readonly containers?: readonly { readonly name: string; readonly memory?: { readonly workingSetBytes?: number } }[];
  }[];
}

export async function overheadOf({ engine }: Context, cluster: Located): Promise<Result> {
  const [pod] = await podsOf(cluster, engine.component);
  const { containers = [], initContainers = [], nodeName } = pod?.spec ?? {};
  const mebibytesOf = async (container: string) => {
    const path = `/api/v1/nodes/${nodeName}/proxy/stats/summary`;
    const { pods } = JSON.parse(await client.requestText({ verb: 'get', kind: 'Summary', path })) as Summary;
    const stats = pods.find(({ podRef }) => podRef.uid === pod?.metadata.uid)?.containers;
    return (stats?.find(({ name }) => name === container)?.memory?.workingSetBytes ?? 0) / 2 ** 20;
  };
  const sidecars = await Promise.all(
    containers.slice(1).map(async ({ name }) => {
      const memory = await waitOn(cluster, `the memory of ${name}`, () => mebibytesOf(name), { intervalMs: 1000 });
      return `${name} (${memory.toFixed(0)} MiB)`;
    }),
  );
  const list = (names: readonly string[]) => names.join(', ') || 'none';
  const note = `sidecars: ${list(sidecars)}; init containers: ${list(initContainers.map(({ name }) => name))}`;
  return { row: 9, work: `${engine.title}: in a pod besides the server`, samples: [], note };
}
