// The drivers of a replica set, whatever part it plays, and of a group of routers.
import { done, type Driver, type Group, type Link, wait } from '../engine.ts';
import { hasLoaded } from '../tls.ts';
import { PORT, withServer } from './access.ts';
import { planHandOver, planMembership, planStop, planStopWithoutPrimary, planWithoutPrimary } from './membership.ts';
import type { Part } from './parts.ts';
import { firstOf, moveOf, type Plan } from './plan.ts';
import { Prober } from './probe.ts';
import { type Heard, replicaSetOf, viewOf } from './replica-set.ts';
import type { ServerReport } from './report.ts';
import { planSettings, rememberSettings } from './settings.ts';
import { planUsers } from './users.ts';
import { planCompatibility } from './versions.ts';

export function planReplicaSet(group: Group, reports: Heard, part: Part): Plan {
  const set = replicaSetOf(group, reports);
  if (!set) return planWithoutPrimary(group, reports, part);
  if (group.founding) return firstOf(planUsers(set, part), wait('Waiting for the first primary'));
  const plan = firstOf(planMembership(set), planUsers(set, part), planSettings(group, reports));
  // In a sharded cluster, the version is raised for all at once.
  if (plan.kind !== 'done' || part !== 'replica-set') return plan;
  return planCompatibility(set.compatibility, [set], { group, member: set.primary });
}

export function connect(link: Link, part: Part): Driver<ServerReport> {
  const prober = new Prober(link, part);
  const common = {
    probe: (pod, group, signal) => prober.probe(pod, group, signal),
    async reloadCertificates(group, member, signal) {
      const certificate = group.certificates?.server;
      if (!certificate || !member.pod) return false;
      await withServer(link.dial, group, member, signal, (connection) =>
        connection.run({ rotateCertificates: 1 }, signal),
      );
      return hasLoaded(await link.dial(member.pod, PORT, signal), certificate, signal);
    },
    close: () => prober.close(),
  } satisfies Partial<Driver<ServerReport>>;
  return { ...common, ...(part === 'router' ? routerMoves(link) : replicaSetMoves(link, part)) };
}

type Moves = Pick<Driver<ServerReport>, 'view' | 'converge' | 'mayStop' | 'handOver'>;

function replicaSetMoves({ dial }: Link, part: Part): Moves {
  return {
    view: viewOf,
    converge: (group, reports) => moveOf(dial, planReplicaSet(group, reports, part)),
    mayStop(group, reports, member) {
      const set = replicaSetOf(group, reports);
      return moveOf(dial, set ? planStop(set, member) : planStopWithoutPrimary(group, reports, member));
    },
    handOver(group, reports, candidate) {
      const set = replicaSetOf(group, reports);
      return moveOf(dial, set ? planHandOver(set, candidate) : wait('Waiting for a primary'));
    },
  };
}

/** A router keeps nothing, and answers only once it has reached the config servers. */
function routerMoves({ dial }: Link): Moves {
  return {
    view: (group, reports) => ({
      available: reports.size > 0,
      members: new Map(
        group.members.map(({ name }) => [name, { serving: reports.has(name) || undefined, counted: false }]),
      ),
      memory: rememberSettings(group, reports),
    }),
    converge: (group, reports) => moveOf(dial, planSettings(group, reports)),
    mayStop: () => done,
    handOver: () => done,
  };
}
