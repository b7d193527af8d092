// Runs a ShardingDefinition's actions, one at a time, and removes a shard only once its shardRemove has succeeded.
//
// How far an action has come is noted on the shard or the Cluster that it concerns. Which pods have done their part of a
// detached one is known to the pods alone, so nothing that is stored grows with the number of shards.
import * as z from 'zod';
import {
  isDefined,
  isOverdue,
  secondsOf,
  selectorOf,
  type ShardingAction,
  type ShardingActions,
} from '../../api/actions.ts';
import type { Kind } from '../../api/kind.ts';
import { Cluster, Component } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { isRunning } from '../../api/pod-state.ts';
import { messageOf } from '../../api/problems.ts';
import { type Call, CalledOff } from '../../engines/engine.ts';
import { allOf } from '../../kube/together.ts';
import { annotationOf } from '../annotation.ts';
import { canTakeLeave, SKIP_ADVICE } from '../component/ending.ts';
import type { Context } from '../controller.ts';
import { digest } from '../digest.ts';
import { Stepper } from '../stepper.ts';
import type { Resharded } from './resharding.ts';
import { retire } from './retire.ts';

const ADDED = 'keelson.dev/shard-add';
const NOTES_PER_TURN = 64;
const VARIABLES: Partial<Record<Name, string>> = { shardAdd: 'KB_ADD_SHARD_NAME', shardRemove: 'KB_REMOVE_SHARD_NAME' };

type Name = keyof ShardingActions;
type Subject = Cluster | Component;

/** `of` is its subject's UID, since annotations travel with a copy of a manifest. */
const noteSchema = z.object({ since: z.string(), of: z.string(), done: z.boolean().optional() });
type Note = z.infer<typeof noteSchema>;

interface Task {
  readonly name: Name;
  readonly action: ShardingAction;
  readonly subject: Subject;
  /** The annotation that holds its note. */
  readonly key: string;
}

function noteOf(subject: Subject, key: string): Note | undefined {
  const note = annotationOf(subject, key, noteSchema);
  return note?.of === subject.metadata.uid ? note : undefined;
}

const noteKey = (kind: 'founded' | 'post-provision' | 'pre-terminate', sharding = ''): string =>
  `${kind}.keelson.dev/${sharding}`;

/** The sharding that one of a Cluster's annotations is about. */
export const shardingOfNote = (key: string): string | undefined =>
  /^(?:founded|post-provision|pre-terminate)\.keelson\.dev\/(.+)/.exec(key)?.[1];

const isDone = ({ subject, key }: Pick<Task, 'subject' | 'key'>): boolean => noteOf(subject, key)?.done === true;

export class ShardActions {
  readonly #context: Context;
  readonly #stepper: Stepper;
  #running?: { readonly id: string; readonly calloff: AbortController };
  /** The detached run that has used up its budget, and how it ended. */
  #spent?: { readonly id: string; readonly message: string };

  constructor(context: Context, notify: () => void) {
    this.#context = context;
    this.#stepper = new Stepper(() => Promise.resolve(), notify);
  }

  /** Call it once all the wanted shards exist. */
  async advance(
    cluster: Cluster,
    actions: ShardingActions,
    staying: readonly Component[],
    leavers: readonly Component[],
  ): Promise<Resharded> {
    const { store } = this.#context;
    const { shardAdd, shardRemove, postProvision } = actions;
    const sharding = staying[0]?.metadata.labels?.[LABEL.sharding] ?? '';
    const shards = [...staying, ...leavers];

    const farewell = noteKey('pre-terminate', sharding);
    if (cluster.metadata.annotations?.[farewell]) await this.#annotate(cluster, { [farewell]: null });
    // A shard whose removal is undone may already have been taken out, so it is added again.
    const returning = staying.filter(({ metadata }) => metadata.annotations?.[ANNOTATION.drain]);
    await Promise.all(returning.map((shard) => this.#annotate(shard, { [ANNOTATION.drain]: null, [ADDED]: null })));
    if (returning.length > 0) return { pending: 'Taking shards back' };
    if (isDefined(shardAdd) && !(await this.#found(cluster, sharding, shards)))
      return { pending: 'Noting the first shards' };

    const isFree = (shard: Component) =>
      !isDefined(shardRemove) || isDone({ subject: shard, key: ANNOTATION.drain }) || this.#needsNoRemoval(shard);
    await retire(store, cluster, leavers.filter(isFree), 'whenScaled');

    const tasksOf = (name: Name, action: ShardingAction | undefined, key: string, subjects: readonly Subject[]) =>
      isDefined(action)
        ? subjects.map((subject): Task => ({ name, action, subject, key })).filter((task) => !isDone(task))
        : [];
    const provisions = tasksOf('postProvision', postProvision, noteKey('post-provision', sharding), [cluster]);
    // One that waits for the Cluster to be Running cannot be what the Cluster waits for.
    const isAside = postProvision?.preCondition === 'ClusterReady';
    const tasks = [
      ...(isAside ? [] : provisions),
      ...tasksOf('shardAdd', shardAdd, ADDED, staying),
      ...tasksOf(
        'shardRemove',
        shardRemove,
        ANNOTATION.drain,
        leavers.filter((shard) => !isFree(shard)),
      ),
    ];
    const task = tasks.find(({ subject, key }) => noteOf(subject, key)) ?? tasks[0];
    const aside = task || cluster.status?.phase !== 'Running' ? undefined : provisions[0];
    const leaving = new Set(leavers);
    const remaining = shards.filter((shard) => !leaving.has(shard) || !isFree(shard));
    const outcome = await this.#pursue(cluster, task ?? aside, remaining);
    if (aside && this.#stepper.troubleWith('Running postProvision'))
      this.#context.record(cluster, 'Warning', 'PostProvision', outcome.pending ?? '');
    return task ? outcome : { pending: leavers.length > 0 ? 'Removing shards' : undefined };
  }

  /** Undefined once the shards of a sharding may all be deleted. */
  async end(cluster: Cluster, shards: readonly Component[]): Promise<string | undefined> {
    const [first] = shards;
    const action = first?.spec.shardingActions?.preTerminate;
    const able = shards.filter(
      (shard) => !shard.metadata.deletionTimestamp && isDefined(action) && canTakeLeave(this.#context.store, shard),
    );
    const key = noteKey('pre-terminate', first?.metadata.labels?.[LABEL.sharding]);
    const task =
      action && able.length > 0 ? ({ name: 'preTerminate', action, subject: cluster, key } as const) : undefined;
    const { pending } = await this.#pursue(cluster, task && !isDone(task) ? task : undefined, able);
    return pending && `${pending}. ${SKIP_ADVICE}`;
  }

  close(): void {
    this.#running?.calloff.abort();
  }

  /** The first shards are all marked before the Cluster is, so from then on a shard with no mark is a newcomer. */
  async #found(cluster: Cluster, sharding: string, shards: readonly Component[]): Promise<boolean> {
    const key = noteKey('founded', sharding);
    if (isDone({ subject: cluster, key })) return true;
    const unmarked = shards.filter((subject) => !isDone({ subject, key: ADDED }));
    await Promise.all(unmarked.slice(0, NOTES_PER_TURN).map((shard) => this.#note(shard, ADDED, true)));
    if (unmarked.length <= NOTES_PER_TURN) await this.#note(cluster, key, true);
    return false;
  }

  /** One that has never served and runs nothing holds no data, and has nowhere to run the action. */
  #needsNoRemoval({ metadata }: Component): boolean {
    const group = this.#context.monitors.get(metadata)?.heard?.group;
    const neverRan = group?.founding === true && !group.members.some(({ pod }) => isRunning(pod));
    return neverRan || metadata.annotations?.[ANNOTATION.skipLeave] === 'true';
  }

  async #pursue(cluster: Cluster, task: Task | undefined, shards: readonly Component[]): Promise<Resharded> {
    const { monitors, record } = this.#context;
    const note = task && noteOf(task.subject, task.key);
    const id = note && digest([task?.name, note]);
    if (this.#running && this.#running.id !== id) this.#running.calloff.abort(new CalledOff());
    if (!task) return {};
    const { name, action, subject, key } = task;
    const message =
      subject.kind === Component.kind ? `Running ${name} for ${subject.metadata.name}` : `Running ${name}`;
    if (this.#spent && this.#spent.id === id) {
      const pending = `${message} did not succeed within ${secondsOf(action)} s: ${this.#spent.message}. Remove the annotation ${key} of ${subject.kind} ${subject.metadata.name} to try again`;
      record(cluster, 'Warning', 'ActionTimedOut', pending);
      return { pending, failed: true };
    }

    const own = shards.filter(({ metadata }) => metadata.uid === subject.metadata.uid);
    const others = shards.filter((shard) => !own.includes(shard)).slice(0, 1);
    const { targetShardSelector: selector } = action;
    const targets = selector === 'All' ? shards : own.length > 0 && (!selector || others.length === 0) ? own : others;
    if (targets.some(({ metadata }) => !monitors.get(metadata)?.heard))
      return { pending: 'Waiting to hear from every shard', uninformed: true };
    // A detached action's budget would otherwise run out while pods are still starting.
    const isStarting = ({ metadata }: Component) => {
      const group = monitors.get(metadata)?.heard?.group;
      const running = group?.members.filter(({ pod }) => isRunning(pod)).length ?? 0;
      return (
        !group ||
        (group.founding && running < (selectorOf(action).targetPodSelector === 'All' ? group.members.length : 1))
      );
    };
    const starting = note || name === 'preTerminate' ? undefined : [...own, ...targets].find(isStarting);
    if (starting) return { pending: `${name} is waiting for ${starting.metadata.name} to start` };
    if (!note || !id) {
      if (!this.#stepper.busy) await this.#note(subject, key, false);
      return { pending: message };
    }

    this.#stepper.run(message, async () => {
      const calloff = new AbortController();
      this.#running = { id, calloff };
      const since = Date.parse(note.since);
      try {
        await this.#perform(task, targets, action.nonBlocking ? { id, since } : undefined, calloff.signal);
        await this.#note(subject, key, true);
        record(
          cluster,
          'Normal',
          name.replace(/^./, (letter) => letter.toUpperCase()),
          message,
        );
      } catch (error) {
        if (action.nonBlocking && isOverdue(action, since)) this.#spent = { id, message: messageOf(error) };
        throw error;
      } finally {
        this.#running = undefined;
      }
    });
    return { pending: this.#stepper.troubleWith(message) ?? message };
  }

  async #perform({ name, action, subject }: Task, shards: readonly Component[], run: Call['run'], signal: AbortSignal) {
    const variable = VARIABLES[name];
    const call = {
      name: `${name}/sharding`,
      action,
      run,
      variables: variable ? { [variable]: subject.metadata.name } : {},
    };
    const performIn = async ({ metadata }: Component) => {
      signal.throwIfAborted();
      const { driver, heard } = this.#context.monitors.get(metadata) ?? {};
      if (!driver?.perform || !heard) throw new Error(`${metadata.name} has not been heard from`);
      // Hanging up would not stop a command that is not detached, and the next action would then overlap it.
      await driver.perform(heard.group, heard.reports, call, run ? signal : new AbortController().signal);
    };
    if (run) await allOf(shards.map(performIn));
    else for (const shard of shards) await performIn(shard);
    signal.throwIfAborted();
  }

  #note(subject: Subject, key: string, done: boolean): Promise<void> {
    const note: Note = { since: new Date().toISOString(), of: subject.metadata.uid ?? '', done: done || undefined };
    return this.#annotate(subject, { [key]: JSON.stringify(note) });
  }

  async #annotate(subject: Subject, annotations: Record<string, string | null>): Promise<void> {
    const kind = (subject.kind === Component.kind ? Component : Cluster) as Kind<Subject>;
    await this.#context.store.patch(kind, subject, { metadata: { annotations } });
  }
}
