// Carries out membership plans over ZooKeeper's own protocol.
import type { Pod } from '../../api/core.ts';
import { type Driver, type Group, type Link, type Move, type Reports, wait } from '../engine.ts';
import { type Ensemble, ensembleOf, type ServerReport, viewOf } from './ensemble.ts';
import { type Plan, planHandOver, planMembership, planStop } from './membership.ts';
import { Prober } from './probe.ts';
import { formatServer, PORT, type Server } from './servers.ts';
import { ConnectionLost, Session } from './session.ts';
import { NO_AUTH, ZooKeeperError } from './wire.ts';

const STEP_DEADLINE_MS = 15_000;

export function connect(link: Link): Driver<ServerReport> {
  const prober = new Prober(link);

  function move(group: Group, reports: Reports<ServerReport>, decide: (ensemble: Ensemble) => Plan): Move {
    const ensemble = ensembleOf(group, reports);
    if (!ensemble) return wait(whyNoEnsemble(group, reports));
    const plan = decide(ensemble);
    switch (plan.kind) {
      case 'done':
      case 'wait':
        return plan;
      case 'commit':
        return {
          kind: 'step',
          reason: 'Commit',
          message: 'Confirming the new membership',
          run: () => commit(link, ensemble),
        };
      case 'reconfigure':
        return {
          kind: 'step',
          reason: plan.reason,
          message: plan.message,
          async run() {
            await reconfigure(link, ensemble, plan.servers);
            if (plan.awaits) await prober.untilNot('observer', plan.awaits);
          },
        };
    }
  }

  return {
    probe: (pod, _group, signal) => prober.probe(pod, signal),
    view: viewOf,
    converge: (group, reports) => move(group, reports, planMembership),
    mayStop: (group, reports, member) => move(group, reports, (ensemble) => planStop(ensemble, member)),
    handOver: (group, reports, candidate) => move(group, reports, (ensemble) => planHandOver(ensemble, candidate)),
    close: () => prober.close(),
  };
}

function whyNoEnsemble(group: Group, reports: Reports<ServerReport>): string {
  if (viewOf(group, reports).available) return 'Reading the membership from the leader';
  if (group.founding) return 'Waiting for the servers to elect a leader';
  return 'Waiting for a leader. That takes a majority of the voters with their data; a server with an empty disk does not vote';
}

/** Ending the session is an ordinary write, so whatever `use` changed is known to be in force afterwards. */
async function inSession(
  link: Link,
  pod: Pod,
  use: (session: Session, signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const signal = AbortSignal.timeout(STEP_DEADLINE_MS);
  const session = await Session.open(await link.dial(pod, PORT.client, signal), signal);
  await use(session, signal).finally(() => session.end(signal));
}

async function commit(link: Link, { leader }: Ensemble): Promise<void> {
  if (leader.pod) await inSession(link, leader.pod, (session, signal) => session.ping(signal));
}

async function reconfigure(
  link: Link,
  { group, leader, config, modes }: Ensemble,
  servers: readonly Server[],
): Promise<void> {
  // A server knows the password that it started with, and a session may log in with several. If the Secret was lost and
  // made anew, only a follower that has restarted since will know either.
  const { username = '', password: present, formerPassword } = group.accounts.admin ?? {};
  const passwords = new Set([present ?? [], formerPassword ?? []].flat());
  const followers = group.members.filter((member) => member !== leader && modes.has(member.id));
  for (const pod of [leader, ...followers].flatMap((member) => member.pod ?? [])) {
    try {
      return await inSession(link, pod, async (session, signal) => {
        for (const password of passwords) await session.logIn(username, password, signal);
        await session.reconfigure(servers.map(formatServer), config.version, signal).catch((error: unknown) => {
          // A change of leader drops the connection instead of answering. The next probe reads back what happened.
          if (!(error instanceof ConnectionLost) || signal.aborted) throw error;
        });
      });
    } catch (error) {
      if (!(error instanceof ZooKeeperError && error.code === NO_AUTH)) throw error;
    }
  }
  throw new ZooKeeperError(NO_AUTH);
}
