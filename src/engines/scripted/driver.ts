// The driver of every definition that names none: it learns roles from a probe, and makes each move by running an action.
import { isDefined, secondsOf } from '../../api/actions.ts';
import type { Pod } from '../../api/core.ts';
import {
  type Call,
  done,
  type Driver,
  type Group,
  type Link,
  type Member,
  type Move,
  type Reports,
  type View,
  wait,
} from '../engine.ts';
import type { Scene } from './call.ts';
import { isEmpty, type Ledger, memoryOf, withStanding } from './ledger.ts';
import { noticesOf } from './notices.ts';
import { perform } from './perform.ts';
import { containerFor, LOADER, runningIn } from './pod.ts';
import { reconfigureTasks } from './reconfigure.ts';
import { RoleWatch } from './role-watch.ts';
import { heirsOf, type RoleReport } from './roles.ts';
import { Runner } from './runner.ts';
import { Succession } from './succession.ts';
import {
  accountTasks,
  actionsOf,
  hasActions,
  joinTasks,
  leaveTasks,
  needsData,
  newcomersOf,
  provisionTasks,
  terminateTasks,
} from './tasks.ts';
import { release, transferMessage, transferTo } from './transfer.ts';
import { mayHoldLastCopy, unripeFor, viewOf } from './view.ts';

/** Less than the monitor's own patience, so that a slow probe costs freshness and not the member's role. */
const ANSWER_MS = 4000;

type Roles = Reports<RoleReport>;

const firstOf = (moves: Iterable<Move>): Move => {
  let waiting: Move = done;
  for (const move of moves) {
    if (move.kind === 'step') return move;
    if (waiting.kind === 'done') waiting = move;
  }
  return waiting;
};

export class ScriptedDriver implements Driver<RoleReport> {
  readonly #link: Link;
  readonly #runner: Runner;
  readonly #watches = new Map<string, { readonly container: string; readonly watch: RoleWatch }>();
  /** The containers that have been told to stop waiting for data. */
  readonly #released = new Set<string | undefined>();
  readonly #succession: Succession;
  #ripening?: NodeJS.Timeout;
  hasEnded = false;

  constructor(link: Link) {
    this.#link = link;
    this.#runner = new Runner(link);
    this.#succession = new Succession(this.#runner);
  }

  async probe(pod: Pod, group: Group, signal: AbortSignal, thorough = false): Promise<RoleReport> {
    const { roleProbe: probe } = actionsOf(group);
    if (!isDefined(probe)) return { steady: true };
    const member = group.members.find(({ name }) => name === pod.metadata.name);
    const running = runningIn(pod, containerFor(pod, 'roleProbe', probe));
    if (!member || !running) throw new Error('the container of its role probe is not running');
    if (Date.now() < Date.parse(running.since ?? '') + (probe.initialDelaySeconds ?? 0) * 1000)
      throw new Error('its role probe is not due yet');

    const watch = this.#watchOf(member.name, `${pod.metadata.uid} ${running.id}`);
    const call = { name: 'roleProbe', action: probe };
    watch.ensure({ access: this.#link, group, call, target: { ...member, pod }, seconds: secondsOf(probe) }, probe);
    await watch.settle(thorough, AbortSignal.any([signal, AbortSignal.timeout(ANSWER_MS)]));
    return watch.report();
  }

  view(group: Group, reports: Roles): View {
    for (const name of this.#watches.keys())
      if (!group.members.some((member) => member.name === name && member.pod)) this.#unwatch(name);
    const view = viewOf(group, reports);
    // Nothing else announces that a pod has been ready for long enough.
    const ripensIn = Math.min(...group.members.map((member) => unripeFor(group, member) || Infinity));
    clearTimeout(this.#ripening);
    if (ripensIn < Infinity) this.#ripening = setTimeout(this.#link.wake, ripensIn).unref();
    if (!hasActions(group)) return view;
    this.#succession.follow(view);
    const scene = { group, view };
    const ledger = this.#runner.ledgerOf(group);
    const due = [joinTasks, leaveTasks, accountTasks, provisionTasks, terminateTasks].flatMap((of) =>
      of(scene, ledger),
    );
    const messages = [
      ...[...due, ...reconfigureTasks(group, ledger)].map(({ message }) => message),
      ...newcomersOf(group, ledger).map(transferMessage),
    ];
    this.#runner.keepOnly(
      (task) => !group.spec?.stop && (this.#succession.isDue(task, view) || messages.includes(task)),
    );
    return { ...view, memory: memoryOf(this.#runner.ledgerOf(group)) };
  }

  converge(group: Group, reports: Roles): Move {
    if (!hasActions(group)) return done;
    const scene = { group, view: viewOf(group, reports) };
    const [farewell] = terminateTasks(scene);
    if (farewell)
      return this.hasEnded ? done : this.#runner.moveFor(scene, farewell, (succeeded) => (this.hasEnded = succeeded));
    this.#reprieve(group);
    const ledger = this.#runner.ledgerOf(group);
    const arriving = firstOf(this.#arrivals(scene, ledger));
    if (arriving.kind === 'step') return arriving;
    const leaving = this.#departure(scene, ledger, arriving.kind !== 'done');
    if (leaving.kind === 'step') return leaving;
    const [setting] = group.founding ? [] : reconfigureTasks(group, ledger);
    return firstOf([arriving, leaving, setting ? this.#runner.moveFor(scene, setting) : done]);
  }

  furnish(group: Group, reports: Roles): Move {
    if (!hasActions(group) || group.isEnding) return done;
    const scene = { group, view: viewOf(group, reports) };
    const ledger = this.#runner.ledgerOf(group);
    const [notice] = noticesOf(group, ledger);
    if (notice)
      return {
        kind: 'step',
        reason: 'NotApplied',
        message: notice.message,
        aside: true,
        run: async () => this.#runner.note(notice.told),
      };
    const [provision] = provisionTasks(scene, ledger);
    const isUp = group.members.every(({ name }) => scene.view.members.get(name)?.serving);
    const [account] = isUp ? accountTasks(scene, ledger) : [];
    // Accounts may need what postProvision sets up, and a postProvision that fails may need the accounts.
    const task = provision && !provision.aside ? provision : (account ?? provision);
    return task ? this.#runner.moveFor(scene, task) : done;
  }

  mayStop(group: Group, reports: Roles, member: Member): Move {
    const { name, fate } = member;
    if (fate !== 'rebuild') return done;
    const { members, leader } = viewOf(group, reports);
    const hasCopy = [...members].some(([other, { serving }]) => other !== name && serving);
    if (group.definition?.roles?.length && !hasCopy) return wait(`${name} keeps its data until another member serves`);
    // It could come back empty and still lead, and the others would follow it.
    if (name === leader) return wait(`${name} keeps its data while it leads, and its definition has no switchover`);
    if (!hasActions(group)) return done;
    if (!isEmpty(member, this.#runner.ledgerOf(group).members[name])) this.#runner.note(withStanding(name, 'doomed'));
    if (this.#runner.isOnRecord(group)) return done;
    this.#link.wake();
    return wait(`Rebuilding ${name} on new volumes`);
  }

  handOver(group: Group, reports: Roles, candidate?: Member): Move {
    return this.#succession.move({ group, view: viewOf(group, reports) }, candidate);
  }

  perform(group: Group, reports: Roles, call: Call, signal: AbortSignal): Promise<void> {
    return perform(this.#link, { group, view: viewOf(group, reports) }, call, signal);
  }

  close(): void {
    clearTimeout(this.#ripening);
    this.#runner.close();
    for (const name of this.#watches.keys()) this.#unwatch(name);
  }

  /** A rebuild that is called off leaves the member as it was. */
  #reprieve(group: Group): void {
    const { members } = this.#runner.ledgerOf(group);
    for (const { name, fate } of group.members)
      if (members[name] === 'doomed' && fate !== 'rebuild') this.#runner.note(withStanding(name, 'joined'));
  }

  *#arrivals(scene: Scene, ledger: Ledger): Generator<Move> {
    const { group } = scene;
    for (const member of group.members.filter(({ fate }) => fate !== 'leave' && fate !== 'rebuild')) {
      const { name, pod } = member;
      const loader = runningIn(pod, LOADER);
      if (needsData(group, ledger, member)) {
        yield transferTo(this.#link, this.#runner, scene, member);
      } else if (pod && loader && !this.#released.has(loader.id)) {
        const message = `Starting ${name} on its data`;
        const run = () => release(this.#link, { ...member, pod }).then(() => void this.#released.add(loader.id));
        yield this.#runner.isOnRecord(group) ? { kind: 'step', reason: 'DataLoad', message, run } : wait(message);
      }
    }
    const [join] = joinTasks(scene, ledger);
    if (join) yield this.#runner.moveFor(scene, join);
    const [late] = newcomersOf(group, ledger);
    if (late && isDefined(actionsOf(group).memberJoin)) yield wait(`Waiting for ${late.name} to join`);
  }

  /** One member leaves at a time, and a working one only when those that replace it have joined. */
  #departure(scene: Scene, ledger: Ledger, isGrowing: boolean): Move {
    const { group, view } = scene;
    const serves = ({ name }: Member) => view.members.get(name)?.serving;
    const last = group.members.find(
      (one) => one.fate === 'leave' && mayHoldLastCopy(group, one, ledger.members[one.name], serves),
    );
    if (last) return wait(`${last.name} keeps its data until a member that stays is serving`);
    const tasks = leaveTasks(scene, ledger);
    const task = tasks.find((one) => this.#runner.isBusy(one)) ?? tasks[0];
    const name = task?.call.subject ?? view.leader;
    const member = group.members.find((one) => one.name === name && one.fate === 'leave');
    if (!member || (isGrowing && serves(member))) return done;
    // Some leave actions move leadership themselves, and all of them may refuse.
    const leaveDecides = task !== undefined && this.#succession.isStuck;
    const heir = heirsOf(group, member).find(serves);
    const handOver = name === view.leader && !leaveDecides ? this.#succession.move(scene, heir) : done;
    return handOver.kind === 'done' && task ? this.#runner.moveFor(scene, task) : handOver;
  }

  #watchOf(name: string, container: string): RoleWatch {
    if (this.#watches.get(name)?.container !== container) this.#unwatch(name);
    const watch =
      this.#watches.get(name)?.watch ??
      new RoleWatch(() => {
        this.#link.changed(name);
        this.#stirAllBut(name);
      });
    this.#watches.set(name, { container, watch });
    return watch;
  }

  #unwatch(name: string): void {
    this.#watches.get(name)?.watch.close();
    if (this.#watches.delete(name)) this.#stirAllBut(name);
  }

  /** One member's change is the likeliest cause of another's, and a probe's period may be a minute. */
  #stirAllBut(name: string): void {
    for (const [other, { watch }] of this.#watches) if (other !== name) watch.stir();
  }
}
