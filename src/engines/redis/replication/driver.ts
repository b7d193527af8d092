// Probes a replicated group and carries out its plans.
import { setTimeout as delay } from 'node:timers/promises';
import type { Pod } from '../../../api/core.ts';
import { listOf } from '../../../api/problems.ts';
import type { Driver, Group, Link, Member, Move, Report, Reports } from '../../engine.ts';
import { accountsMove } from '../accounts.ts';
import { addressOf } from '../address.ts';
import { Connections } from '../connections.ts';
import { PORT } from '../flavours.ts';
import { askSentinel } from '../sentinel/report.ts';
import type { Tuning } from '../settings.ts';
import { step } from '../step.ts';
import { reloadThrough } from '../tls.ts';
import { memberViewOf, memoryOf, type Picture, pictureOf, type Sentinels } from './picture.ts';
import {
  linkSettings,
  ownSettings,
  type Plan,
  planHandOver,
  planRoles,
  planStop,
  restBeforeHandOver,
  whatIsAwaited,
} from './plan.ts';
import { askDataServer, type DataReport } from './report.ts';
import { follow, handOver, promote } from './roles.ts';

const SECOND_LOOK_MS = 2000;

type Change = Exclude<Plan, { kind: 'done' | 'wait' }>;

export class ReplicationDriver implements Driver<DataReport> {
  readonly #link: Link;
  readonly #tuning: Tuning;
  readonly #sentinelEngine: string;
  readonly #servers: Connections;
  readonly #sentinels: Connections;
  /** What each member last said of its link. When one's changes, so does what the others would say. */
  readonly #links = new Map<string, string>();
  #appointment?: { readonly uid?: string; readonly epoch: number };

  constructor(link: Link, tuning: Tuning, sentinelEngine: string) {
    this.#link = link;
    this.#tuning = tuning;
    this.#sentinelEngine = sentinelEngine;
    this.#servers = new Connections(link.dial, PORT.server, () => this.#stirAll());
    this.#sentinels = new Connections(link.dial, PORT.sentinel);
  }

  async probe(pod: Pod, group: Group, signal: AbortSignal): Promise<DataReport> {
    // Read first, so that an appointment is never attached to an answer from before it.
    const appointment = this.#appointment;
    const report = await askDataServer(await this.#servers.to(group, pod, signal), group, signal);
    const { name, uid } = pod.metadata;
    const state = `${report.upstream} ${report.linked}`;
    if (this.#links.get(name) !== state) this.#stirAll();
    this.#links.set(name, state);
    return { ...report, appointed: appointment && appointment.uid === uid ? appointment.epoch : undefined };
  }

  view(group: Group, reports: Reports<DataReport>) {
    const picture = this.#picture(group, reports);
    return {
      available: picture.leader !== undefined,
      leader: picture.leader?.name,
      members: new Map(group.members.map((member) => [member.name, memberViewOf(picture, member)])),
      memory: { ...memoryOf(picture), ...this.#tuning.memory(group, reports, (one) => ownSettings(picture, one)) },
    };
  }

  converge(group: Group, reports: Reports<DataReport>): Move {
    const picture = this.#picture(group, reports);
    const moves = [
      this.#move(picture, planRoles),
      accountsMove(this.#servers, group, reports),
      this.#tuning.move(this.#servers, group, reports, (member) => ownSettings(picture, member)),
    ];
    return (
      moves.find(({ kind }) => kind === 'step') ?? moves.find(({ kind }) => kind === 'wait') ?? whatIsAwaited(picture)
    );
  }

  mayStop(group: Group, reports: Reports<DataReport>, member: Member): Move {
    return planStop(this.#picture(group, reports), member);
  }

  handOver(group: Group, reports: Reports<DataReport>, candidate?: Member): Move {
    return this.#move(this.#picture(group, reports), (picture) => planHandOver(picture, candidate));
  }

  reloadCertificates(group: Group, member: Member, signal: AbortSignal): Promise<boolean> {
    return reloadThrough(this.#servers, this.#link)(group, member, signal);
  }

  close(): void {
    this.#servers.close();
    this.#sentinels.close();
  }

  #stirAll(): void {
    for (const name of this.#links.keys()) this.#link.changed(name);
  }

  #sentinelsOf({ peers }: Group): Sentinels | undefined {
    return peers.find(({ engine }) => engine === this.#sentinelEngine) as Sentinels | undefined;
  }

  #picture(group: Group, reports: Reports<DataReport>): Picture {
    return pictureOf(group, reports, this.#sentinelsOf(group));
  }

  /** Reports can be seconds old, so a change of roles is decided twice: once from them, and again from fresh ones. */
  #move(picture: Picture, decide: (picture: Picture) => Plan): Move {
    const plan = decide(picture);
    if (plan.kind === 'done' || plan.kind === 'wait') return plan;
    return step(
      plan.kind === 'follow' ? 'MemberJoin' : plan.kind === 'promote' ? 'Promote' : 'Switchover',
      describe(plan),
      async (signal) => {
        if (plan.kind === 'hand-over') await delay(restBeforeHandOver(plan.leader, Date.now()));
        const fresh = await this.#lookAgain(picture);
        const again = decide(fresh);
        if (again.kind !== plan.kind || describe(again) !== describe(plan)) throw new Error('the group has changed');
        await this.#carryOut(fresh, again, signal);
      },
    );
  }

  async #lookAgain({ group, reports }: Picture): Promise<Picture> {
    const signal = AbortSignal.timeout(SECOND_LOOK_MS);
    const sentinels = this.#sentinelsOf(group);
    const heard = sentinels?.heard;
    const [servers, watchers] = await Promise.all([
      askAgain(group, reports, (pod) => this.probe(pod, group, signal)),
      heard &&
        askAgain(heard.group, heard.reports, async (pod) =>
          askSentinel(await this.#sentinels.to(heard.group, pod, signal), signal),
        ),
    ]);
    return pictureOf(group, servers, heard && watchers ? { heard: { ...heard, reports: watchers } } : sentinels);
  }

  async #carryOut(picture: Picture, change: Change, signal: AbortSignal): Promise<void> {
    const { group, reports, followers, epoch } = picture;
    const to = ({ pod }: Member) => this.#servers.to(group, pod, signal);
    if (change.kind === 'follow') {
      const address = addressOf(change.leader, PORT.server);
      const link = async (member: Member) => {
        const wasPrimary = !reports.get(member.name)?.upstream;
        await follow(await to(member), address, { settings: linkSettings(picture, member), wasPrimary }, signal);
      };
      await Promise.all(change.members.map(link));
      return;
    }
    const heir = await to(change.member);
    if (change.kind === 'promote') await promote(heir, signal);
    else {
      const others = await Promise.all(followers.filter((member) => member !== change.member).map(to));
      const heirAddress = addressOf(change.member, PORT.server);
      await handOver({ primary: await to(change.leader), heir, heirAddress, others }, signal);
    }
    // Should the operator stop before this is remembered, the next election finds the same member furthest ahead.
    this.#appointment = { uid: change.member.pod?.metadata.uid, epoch: epoch + 1 };
  }
}

function describe(change: Change): string {
  switch (change.kind) {
    case 'promote':
      return `Making ${change.member.name} the primary`;
    case 'hand-over':
      return `Handing over from ${change.leader.name} to ${change.member.name}`;
    case 'follow':
      return `Linking ${listOf(
        change.members.map(({ name }) => name),
        'and',
      )} to ${change.leader.name}`;
  }
}

/** Asks those that answered before. One that no longer does is left out, as it would be from any other reports. */
async function askAgain<R extends Report>(
  { members }: Group,
  before: Reports,
  ask: (pod: Pod) => Promise<R>,
): Promise<Reports<R>> {
  const asked = members.flatMap(({ name, pod }) =>
    pod && before.has(name) ? [ask(pod).then((report) => [name, report] as const)] : [],
  );
  return new Map(
    (await Promise.allSettled(asked)).flatMap((answer) => (answer.status === 'fulfilled' ? [answer.value] : [])),
  );
}
