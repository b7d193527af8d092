// Carries out membership plans over ZooKeeper's own protocol.
import { type Driver, type Group, type Link, type Move, type Reports, wait } from '../engine.ts';
import { type Ensemble, ensembleOf, type ServerReport, viewOf } from './ensemble.ts';
import { type Plan, planHandOver, planMembership, planStop } from './membership.ts';
import { Prober } from './probe.ts';
import { inSession, logInAsAdmin, type Route, servesPresentCertificates } from './reach.ts';
import { formatServer, PORT, type Server } from './servers.ts';
import { ConnectionLost } from './session.ts';
import { NO_AUTH, ZooKeeperError } from './wire.ts';

export function connect(link: Link, securePort: number = PORT.client): Driver<ServerReport> {
  const route = { dial: link.dial, securePort };
  const prober = new Prober(route, link.changed);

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
          run: () => commit(route, ensemble),
        };
      case 'reconfigure':
        return {
          kind: 'step',
          reason: plan.reason,
          message: plan.message,
          async run() {
            await reconfigure(route, ensemble, plan.servers);
            if (plan.awaits) await prober.untilNot('observer', plan.awaits);
          },
        };
    }
  }

  return {
    probe: (pod, group, signal) => prober.probe(pod, group, signal),
    view: viewOf,
    converge: (group, reports) => move(group, reports, planMembership),
    mayStop: (group, reports, member) => move(group, reports, (ensemble) => planStop(ensemble, member)),
    handOver: (group, reports, candidate) => move(group, reports, (ensemble) => planHandOver(ensemble, candidate)),
    reloadCertificates: (group, member, signal) => servesPresentCertificates(route, group, member, signal),
    close: () => prober.close(),
  };
}

function whyNoEnsemble(group: Group, reports: Reports<ServerReport>): string {
  if (viewOf(group, reports).available) return 'Reading the membership from the leader';
  if (group.founding) return 'Waiting for the servers to elect a leader';
  return 'Waiting for a leader. That takes a majority of the voters with their data; a server with an empty disk does not vote';
}

async function commit(route: Route, { group, leader }: Ensemble): Promise<void> {
  if (leader.pod) await inSession(route, group, leader.pod, (session, signal) => session.ping(signal));
}

async function reconfigure(
  route: Route,
  { group, leader, config, modes }: Ensemble,
  servers: readonly Server[],
): Promise<void> {
  // If the Secret was lost and made anew, only a follower that has restarted since will know its password.
  const followers = group.members.filter((member) => member !== leader && modes.has(member.id));
  for (const pod of [leader, ...followers].flatMap((member) => member.pod ?? [])) {
    try {
      return await inSession(route, group, pod, async (session, signal) => {
        await logInAsAdmin(session, group, signal);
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
