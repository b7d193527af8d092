// Looks for a running Cluster's passwords wherever they must not be.
import { expect } from 'vitest';
import { ConfigMap, Event, Pod, Secret } from '../../src/api/core.ts';
import type { Kind } from '../../src/api/kind.ts';
import { Backup, Cluster, Component, ComponentParameter, OpsRequest, Restore } from '../../src/api/kinds.ts';
import { LABEL } from '../../src/api/labels.ts';
import { operatorSelector } from '../../src/cli/install-release.ts';
import { Job } from '../../src/controllers/backup/job.ts';
import { runInside } from '../../src/sandbox/index.ts';
import { partsOf, podsOf } from './clusters.ts';
import { untilOperatorReady } from './operator.ts';
import { logsOf } from './pods.ts';
import { client, type Located } from './sandbox.ts';

const KINDS = [ConfigMap, Event, Cluster, Component, ComponentParameter, OpsRequest, Backup, Restore, Job] as Kind[];

type Place = readonly [name: string, text: string];

async function logsIn(pods: readonly Pod[]): Promise<Place[]> {
  const logs = pods.flatMap(({ metadata, status }) =>
    (status?.containerStatuses ?? []).flatMap(({ name: container, lastState }) =>
      [false, ...(lastState?.terminated ? [true] : [])].map(async (previous): Promise<Place> => [
        `the log of ${container} in ${metadata.name}`,
        await logsOf(metadata, { container, previous }),
      ]),
    ),
  );
  return Promise.all(logs);
}

/** `server` is a word on the server's command line, which shows that its process was among those that were seen. */
export async function expectPasswordsHidden(cluster: Located, server: string): Promise<void> {
  const { namespace, labelSelector } = partsOf(cluster);
  const secrets = await client.list(Secret, { namespace, labelSelector: `${labelSelector},${LABEL.account}` });
  expect(secrets).not.toEqual([]);

  // The sandbox's processes include those of every container. One may end while they are read.
  const processes = await runInside(['sh', '-c', 'cat /proc/[0-9]*/cmdline 2>/dev/null || true']);
  expect(processes).toContain(server);
  await untilOperatorReady();
  const [pods, operators] = await Promise.all([podsOf(cluster), client.list(Pod, { labelSelector: operatorSelector })]);
  const objects = [...pods, ...(await Promise.all(KINDS.map((kind) => client.list(kind, { namespace })))).flat()];
  const places: Place[] = [
    ['an argument list', processes],
    ...(await logsIn([...pods, ...operators])),
    ...objects.map((object): Place => [`${object.kind} ${object.metadata.name}`, JSON.stringify(object)]),
  ];

  const leaks = secrets.flatMap(({ metadata, data: { password = '' } = {} }) => {
    const spellings = [password, atob(password)];
    const holding = places.filter(([, text]) => spellings.some((spelling) => text.includes(spelling)));
    return holding.map(([place]) => `${metadata.name} is in ${place}`);
  });
  expect(leaks).toEqual([]);
}
