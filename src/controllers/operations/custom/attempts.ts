// Makes one attempt at a custom action, in a pod of its own or in a member's container, and says how it stands.
import { Readable } from 'node:stream';
import { Pod, Secret } from '../../../api/core.ts';
import { failureOf } from '../../../api/pod-state.ts';
import { messageOf } from '../../../api/problems.ts';
import { exec } from '../../../kube/exec.ts';
import { Excerpt, exportsOf, lastWords, lineFor, quote, shellFor } from '../../../kube/shell.ts';
import { decode } from '../../component/inputs/surroundings.ts';
import { labelledFor } from '../../component/stored.ts';
import { digest } from '../../digest.ts';
import type { Store } from '../../store.ts';
import { parametersOf } from './check.ts';
import { contextOf, type Task, workloadPodOf } from './workload.ts';

export type Standing =
  | { readonly kind: 'succeeded' }
  | { readonly kind: 'running' | 'failed'; readonly message: string };

export function attemptName({ scene: { request }, entry, action, member }: Task, attempt: number): string {
  const { name, uid } = request.metadata;
  return `${name.slice(0, 36).replaceAll('.', '-')}-${digest([uid, entry.componentName, action.name, member?.metadata.name])}-${attempt}`;
}

const secretsOf = (store: Store, { scene }: Task): Secret[] =>
  scene.components.flatMap((component) => labelledFor(store, Secret, component));

/** A requester may name a Secret that it cannot read, and then learns nothing of what the action printed. */
function wordsOf(store: Store, task: Task, output: string): string {
  if (task.entry.parameters?.some(({ valueFrom }) => valueFrom)) return '';
  const passwords = secretsOf(store, task).flatMap(({ data }) => (data?.password ? [decode(data.password)] : []));
  return lastWords(output, passwords);
}

/** A copy whose containers' last words are fit for a status. */
function censored(store: Store, task: Task, pod: Pod): Pod {
  const copy = structuredClone(pod);
  for (const { state } of [...(copy.status?.initContainerStatuses ?? []), ...(copy.status?.containerStatuses ?? [])])
    if (state?.terminated) state.terminated.message = wordsOf(store, task, state.terminated.message ?? '');
  return copy;
}

export async function attemptWorkload(store: Store, task: Task, name: string, hasStarted = false): Promise<Standing> {
  const ref = { namespace: task.component.metadata.namespace, name };
  const pod =
    store.get(Pod, ref) ??
    (await (hasStarted
      ? store.client.get(Pod, ref)
      : store.create(Pod, await workloadPodOf(store.client, task, name))));
  if (!pod) return { kind: 'failed', message: `pod ${name} was deleted before it ended` };
  const [phase, failure] = [pod.status?.phase, failureOf(censored(store, task, pod))];
  if (phase === 'Succeeded') return { kind: 'succeeded' };
  if (phase === 'Failed') return { kind: 'failed', message: `pod ${name} ${failure ?? 'failed'}` };
  return { kind: 'running', message: `pod ${name} ${failure ?? `is ${phase?.toLowerCase() ?? 'pending'}`}` };
}

function scriptOf(store: Store, task: Task): string {
  const { definition, entry, action } = task;
  const read = (name: string, key: string) => {
    const data = secretsOf(store, task).find(({ metadata }) => metadata.name === name)?.data?.[key];
    if (data === undefined) throw new Error(`there is no Secret ${name}`);
    return decode(data);
  };
  const variables = new Map([
    ...contextOf(task).map(
      ({ name, value = '', valueFrom: { secretKeyRef: ref } = {} }) =>
        [name, ref ? read(ref.name ?? '', ref.key) : value] as const,
    ),
    ...parametersOf(definition, entry, action).map(({ name, value = '' }) => [name, value] as const),
  ]);
  const words = (action.exec?.command ?? []).map((word) =>
    word.replaceAll(/\$\((\w+)\)/g, (whole, name: string) => variables.get(name) ?? whole),
  );
  return lineFor([...exportsOf(Object.fromEntries(variables)), `exec ${words.map(quote).join(' ')}`]);
}

/** One run of an exec action. Its outcome is only in memory. */
export class Command {
  standing: Standing;
  readonly #abort = new AbortController();
  #run?: () => Promise<void>;

  constructor(store: Store, task: Task, { metadata, spec }: Pod) {
    const where = `the command in ${metadata.name}`;
    const container = task.action.exec?.containerName || spec?.containers[0]?.name;
    const stderr = new Excerpt();
    const send = async () => {
      const stdin = Readable.from([Buffer.from(scriptOf(store, task))]);
      return exec(store.client, metadata, {
        container,
        command: shellFor('custom'),
        stdin,
        stderr,
        signal: this.#abort.signal,
      });
    };
    this.standing = { kind: 'running', message: `${where} is running` };
    this.#run = async () => {
      const failure = await send().then(
        (code) => code && `exited with code ${code}: ${wordsOf(store, task, stderr.text)}`,
        (error: unknown) => `failed: ${messageOf(error)}`,
      );
      this.standing = failure ? { kind: 'failed', message: `${where} ${failure}` } : { kind: 'succeeded' };
    };
  }

  /** Only the first call does anything. */
  start(): void {
    void this.#run?.();
    this.#run = undefined;
  }

  stop(): void {
    this.#abort.abort();
  }
}
