// Looks into pods and disturbs them.
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { EndpointSlice, Pod } from '../../src/api/core.ts';
import type { Ref } from '../../src/api/kind.ts';
import type { LogOptions } from '../../src/kube/client.ts';
import { exec } from '../../src/kube/exec.ts';
import { lastLines } from '../../src/sandbox/programs.ts';
import { client, type Located } from './sandbox.ts';
import { eventually } from './wait.ts';

export interface RunOptions {
  readonly container?: string;
  readonly input?: string;
  readonly seconds?: number;
}

/** The first container, which is the server's. */
export async function mainContainerOf(pod: Ref): Promise<string | undefined> {
  return (await client.get(Pod, pod))?.spec?.containers[0]?.name;
}

/** The exit code, and both outputs as one text. */
export async function tryInPod(
  pod: Ref,
  command: readonly string[],
  { container, input, seconds = 90 }: RunOptions = {},
) {
  container ??= await mainContainerOf(pod);
  const stream = new PassThrough();
  const stdin = input === undefined ? undefined : Readable.from([Buffer.from(input)]);
  const signal = AbortSignal.timeout(seconds * 1000);
  const options = { container, command, stdin, stdout: stream, stderr: stream, signal };
  const [code, output] = await Promise.all([exec(client, pod, options).finally(() => stream.end()), text(stream)]);
  return { code, output };
}

/** What the command printed. Fails if the command does. */
export async function runInPod(pod: Ref, command: readonly string[], options?: RunOptions): Promise<string> {
  const { code, output } = await tryInPod(pod, command, options);
  if (code !== 0) throw new Error(`${command[0]} in ${pod.name} ended with ${code}:\n${lastLines(output)}`);
  return output;
}

export async function logsOf(pod: Ref, options?: LogOptions): Promise<string> {
  return text(await client.logs(pod, options));
}

/** Changes when the pod is replaced or one of its containers restarts. */
export function incarnationOf({ metadata, status }: Pod): string {
  return `${metadata.uid} ${status?.containerStatuses?.map(({ restartCount }) => restartCount).join()}`;
}

/** Deletes the pod, and returns once it is gone or replaced. */
export async function deletePod(pod: Ref, options: { readonly gracePeriodSeconds?: number } = {}): Promise<void> {
  const uid = (await client.get(Pod, pod))?.metadata.uid;
  if (!uid) throw new Error(`there is no pod ${pod.name} to delete`);
  await client.delete(Pod, pod, { ...options, uid });
  await eventually(`pod ${pod.name} to go`, async () => (await client.get(Pod, pod))?.metadata.uid !== uid);
}

/** Asks as a node drain does, so the PodDisruptionBudget may refuse with a 429. */
export async function evictPod(pod: Ref): Promise<void> {
  const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod.name, namespace: pod.namespace } };
  await client.request({
    verb: 'create',
    kind: 'Eviction',
    method: 'POST',
    path: client.pathOf(Pod, pod, 'eviction'),
    body,
  });
}

/** The names of the pods to which a Service sends traffic, sorted. */
export async function endpointsOf({ namespace, name }: Located): Promise<string[]> {
  const slices = await client.list(EndpointSlice, { namespace, labelSelector: `kubernetes.io/service-name=${name}` });
  return slices
    .flatMap(({ endpoints }) => endpoints ?? [])
    .flatMap(({ conditions, targetRef }) => (conditions?.ready ? (targetRef?.name ?? []) : []))
    .sort();
}
