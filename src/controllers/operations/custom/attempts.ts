// Makes one attempt at a custom action, in a pod of its own or in a member's container, and says how it stands.
import { Readable } from 'node:stream';
import { Pod } from '../../../api/core.ts';
import { failureOf } from '../../../api/pod-state.ts';
import { messageOf } from '../../../api/problems.ts';
import type { Client } from '../../../kube/client.ts';
import { exec } from '../../../kube/exec.ts';
import { Excerpt, exportsOf, lastWords, lineFor, quote, shellFor } from '../../../kube/shell.ts';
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

export async function attemptWorkload(store: Store, task: Task, name: string): Promise<Standing> {
  const pod =
    store.get(Pod, { namespace: task.component.metadata.namespace, name }) ??
    (await store.create(Pod, await workloadPodOf(store.client, task, name)));
  const phase = pod.status?.phase;
  if (phase === 'Succeeded') return { kind: 'succeeded' };
  if (phase === 'Failed') return { kind: 'failed', message: `pod ${name} ${failureOf(pod) ?? 'failed'}` };
  return { kind: 'running', message: `pod ${name} ${failureOf(pod) ?? `is ${phase?.toLowerCase() ?? 'pending'}`}` };
}

function scriptOf(task: Task): string {
  const { definition, entry, action } = task;
  const variables = new Map(
    [...contextOf(task), ...parametersOf(definition, entry, action)].flatMap(({ name, value }) =>
      value === undefined ? [] : [[name, value] as const],
    ),
  );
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

  constructor(client: Client, task: Task, { metadata, spec }: Pod) {
    const where = `the command in ${metadata.name}`;
    const container = task.action.exec?.containerName || spec?.containers[0]?.name;
    const stderr = new Excerpt();
    const send = async () => {
      const stdin = Readable.from([Buffer.from(scriptOf(task))]);
      return exec(client, metadata, {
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
        (code) => code && `exited with code ${code}: ${lastWords(stderr.text)}`,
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
