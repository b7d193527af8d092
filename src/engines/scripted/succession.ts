// Moves leadership with the switchover action, and then gives the roles time to follow.
import { done, type Member, type Move, type View, wait } from '../engine.ts';
import type { Scene } from './call.ts';
import { heirsOf } from './roles.ts';
import type { Runner } from './runner.ts';
import { switchoverMessage, switchoverTask } from './tasks.ts';

/** A second switchover within this time of one that succeeded could move leadership on again. */
const ELECTION_MS = 30_000;
/** Attempts that are older belong to another occasion. */
const OCCASION_MS = 120_000;
const TRIES = 3;

export class Succession {
  readonly #runner: Runner;
  #last?: { readonly from: string; readonly tries: number; readonly succeeded: boolean; readonly at: number };

  constructor(runner: Runner) {
    this.#runner = runner;
  }

  /** Whether the action has had its tries, and the leader is still the same. */
  get isStuck(): boolean {
    return (this.#last?.tries ?? 0) >= TRIES && !this.#isElecting;
  }

  get #isElecting(): boolean {
    return this.#last?.succeeded === true && performance.now() - this.#last.at < ELECTION_MS;
  }

  follow({ leader }: View): void {
    const last = this.#last;
    if (!last) return;
    const isOld = performance.now() - last.at > OCCASION_MS && !this.#runner.isUnderWay(switchoverMessage(last.from));
    if (isOld || (leader && leader !== last.from)) this.#last = undefined;
  }

  /** A switchover is not cut off just because leadership has moved: it may have more to do. */
  isDue(task: string, { leader = '' }: View): boolean {
    const from = this.#runner.isUnderWay(task) ? '' : leader;
    return task.startsWith(switchoverMessage(from));
  }

  move(scene: Scene, candidate?: Member): Move {
    const { group, view } = scene;
    const leader = group.members.find(({ name }) => name === view.leader);
    // A pod that is being deleted has been told to stop already. What happens then is up to its own pre-stop hook.
    if (!leader?.pod || leader.pod.metadata.deletionTimestamp || heirsOf(group, leader).length === 0) return done;
    const task = switchoverTask(scene, leader, candidate);
    if (!task) return done;
    if (this.#isElecting) return wait(`Waiting for ${leader.name} to give up its role`);
    // Some charts can switch over in only some of their topologies. A restart keeps the data, so it goes ahead.
    if (leader.fate === 'restart' && !candidate && this.isStuck) return done;
    return this.#runner.moveFor(scene, task, (succeeded) => {
      this.#last = { from: leader.name, tries: (this.#last?.tries ?? 0) + 1, succeeded, at: performance.now() };
    });
  }
}
