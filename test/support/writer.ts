// A client in a pod that writes without pause, and logs `ack KEY EPOCH_MILLISECONDS` for each acknowledged write.
import { ConfigMap, Pod, type EnvVar } from '../../src/api/core.ts';
import { restricted } from '../../src/engines/built-in.ts';
import { logsOf } from './pods.ts';
import { client, type Located } from './sandbox.ts';
import { eventually } from './wait.ts';

export interface WriterProgram {
  readonly image: string;
  readonly command: string[];
  /** Mounted in /writer. */
  readonly files?: Record<string, string>;
  readonly env?: EnvVar[];
}

export interface Write {
  readonly key: string;
  readonly at: number;
}

export interface Writer {
  readonly pod: Located;
  acknowledged(): Promise<Write[]>;
  /** Returns once a write that was sent after this call has been acknowledged. */
  untilWriting(): Promise<void>;
  /** Waits for one more write, so that an outage that never ended cannot go unseen, and returns them all. */
  stop(): Promise<Write[]>;
  remove(): Promise<unknown>;
}

const parseWrites = (log: string): Write[] =>
  [...log.matchAll(/^ack (\S+) (\d+)\n/gm)].map(([, key = '', at]) => ({ key, at: Number(at) }));

/** Returns once the first writes are acknowledged. */
export async function startWriter(pod: Located, { image, command, files, env }: WriterProgram): Promise<Writer> {
  const security = restricted(1000);
  const volumeMounts = [
    { name: 'writer', mountPath: '/writer' },
    { name: 'tmp', mountPath: '/tmp' },
  ];
  await client.create(ConfigMap, { apiVersion: 'v1', kind: 'ConfigMap', metadata: pod, data: files });
  await client.create(Pod, {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: pod,
    spec: {
      ...security.pod,
      restartPolicy: 'Never',
      terminationGracePeriodSeconds: 1,
      containers: [{ ...security.container, name: 'writer', image, command, env, volumeMounts }],
      volumes: [
        { name: 'writer', configMap: { name: pod.name } },
        { name: 'tmp', emptyDir: {} },
      ],
    },
  });

  const tail = () => logsOf(pod, { tailLines: 20 });
  const acknowledged = async () => parseWrites(await logsOf(pod));
  async function untilWriting() {
    // Pods share the host's clock. The first acknowledgement after now may be for a write that was already under way.
    const now = Date.now();
    const hasWritten = async () => parseWrites(await tail()).filter(({ at }) => at > now).length >= 2;
    await eventually(`${pod.name} to write`, hasWritten, { explain: tail });
  }
  const remove = () => Promise.all([client.delete(Pod, pod), client.delete(ConfigMap, pod)]);
  async function stop() {
    await untilWriting();
    const writes = await acknowledged();
    await remove();
    return writes;
  }
  await untilWriting();
  return { pod, acknowledged, untilWriting, stop, remove };
}

/** The longest time between two acknowledgements, in milliseconds, among the gaps that ended after `since`. */
export function longestGap(writes: readonly Write[], since = 0): number {
  const gaps = writes.map(({ at }, index) => (at > since ? at - (writes[index - 1]?.at ?? at) : 0));
  return gaps.reduce((longest, gap) => Math.max(longest, gap), 0);
}
