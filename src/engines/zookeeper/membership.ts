// Decides the next change to an ensemble's membership. Pure: the driver carries it out.
import { isReady } from '../../api/pod-state.ts';
import { listOf } from '../../api/problems.ts';
import { done, type Member, type Move, wait } from '../engine.ts';
import { acknowledges, type Ensemble, hasQuorum } from './ensemble.ts';
import { formatServer, PORT, type Server, votes, wantedServers } from './servers.ts';

export type Plan =
  | Exclude<Move, { kind: 'step' }>
  | {
      readonly kind: 'reconfigure';
      readonly reason: string;
      readonly message: string;
      readonly servers: readonly Server[];
      /** A member that takes a moment to act on the change, and whose last report would meanwhile undo it. */
      readonly awaits?: string;
    }
  | { readonly kind: 'commit' };

const reconfigure = (reason: string, message: string, servers: readonly Server[]) =>
  ({ kind: 'reconfigure', reason, message, servers }) as const;
const without = ({ config }: Ensemble, { id }: Server): Server[] => config.servers.filter((server) => server.id !== id);
const including = (ensemble: Ensemble, server: Server): Server[] => [...without(ensemble, server), server];
const listing = ({ config }: Ensemble, id: number): Server | undefined =>
  config.servers.find((server) => server.id === id);
const nameOf = ({ host }: Server): string => host.split('.')[0] ?? host;

/** One change at a time, and additions before removals, so that the ensemble is never weaker than it has to be. */
export function planMembership(ensemble: Ensemble): Plan {
  if (!ensemble.configInForce) return { kind: 'commit' };
  const wanted = serversToKeep(ensemble);
  const differing = wanted.filter((server) => {
    const listed = listing(ensemble, server.id);
    // Changing the leader's own line makes it hand over, which a lone voter cannot do.
    if (server.id === ensemble.leader.id && votes(server) && ensemble.config.servers.filter(votes).length === 1)
      return false;
    return !listed || formatServer(listed) !== formatServer(server);
  });
  const seating = differing.filter(votes).map((server) => seat(ensemble, server));
  const unseat = (server: Server, next: Server[], reason: string, message: string): Plan => {
    const listed = listing(ensemble, server.id);
    if (!listed || !votes(listed)) return reconfigure(reason, message, next);
    // A working voter keeps its seat until its successor has taken one.
    if (acknowledges(ensemble, server.id) && seating[0]) return seating[0];
    if (hasQuorum(ensemble, next)) return reconfigure(reason, message, next);
    return wait(
      `${nameOf(server)} keeps its vote until ${listOf(absentVoters(ensemble, next))} is back; the others would have no quorum`,
    );
  };

  const observing = differing.filter((server) => !votes(server));
  const leaving = ensemble.config.servers.filter(
    (server) => isOurs(ensemble, server) && !wanted.some(({ id }) => id === server.id),
  );
  // The leader goes last. Taking its vote away is also how ZooKeeper hands over, to a voter that stays.
  const leaderLast = (a: Server, b: Server) =>
    Number(a.id === ensemble.leader.id) - Number(b.id === ensemble.leader.id) || b.id - a.id;
  const plans = [
    ...seating,
    ...[...observing, ...leaving]
      .toSorted(leaderLast)
      .map((server) =>
        observing.includes(server)
          ? unseat(server, including(ensemble, server), 'MemberJoin', `Making ${nameOf(server)} an observer`)
          : unseat(server, without(ensemble, server), 'MemberLeave', `Taking ${nameOf(server)} out of the ensemble`),
      ),
  ];
  return plans.find(({ kind }) => kind === 'reconfigure') ?? plans[0] ?? done;
}

/** Two voters need each other for a quorum, so the follower of a pair leaves for as long as its restart takes. */
function serversToKeep({ group, leader }: Ensemble): Server[] {
  const wanted = wantedServers(group);
  const stopping = group.members.find(
    (member) => (member.fate === 'restart' || member.fate === 'rebuild') && member.id !== leader.id,
  );
  return wanted.filter(votes).length === 2
    ? wanted.filter((server) => !(votes(server) && server.id === stopping?.id))
    : wanted;
}

/** A server that someone added by hand, outside the members' DNS domains, is theirs to remove. */
function isOurs({ group }: Ensemble, { host }: Server): boolean {
  return group.members.some((member) => host.endsWith(member.host.slice(member.name.length)));
}

function absentVoters(ensemble: Ensemble, servers: readonly Server[]): string[] {
  return servers.filter((server) => votes(server) && !acknowledges(ensemble, server.id)).map(nameOf);
}

function seat(ensemble: Ensemble, server: Server): Plan {
  const name = nameOf(server);
  const listed = listing(ensemble, server.id);
  const next = including(ensemble, server);
  const alreadyVotes = listed !== undefined && votes(listed);
  if (!alreadyVotes && !ensemble.modes.has(server.id))
    return wait(`Waiting for ${name} to catch up, so that it can vote`);
  if (hasQuorum(ensemble, next)) {
    return reconfigure(
      'MemberJoin',
      alreadyVotes ? `Restoring the address of ${name}` : `Making ${name} a voter`,
      next,
    );
  }
  if (alreadyVotes || ensemble.modes.get(server.id) !== 'observer') {
    return wait(`Waiting for ${listOf(absentVoters(ensemble, next))} before ${name} can vote`);
  }
  // The new quorum needs this server's own acknowledgement. An observer that is removed turns into a follower
  // without a vote, which can give one.
  return listed
    ? { ...reconfigure('MemberJoin', `Preparing ${name} to vote`, without(ensemble, server)), awaits: name }
    : reconfigure('MemberJoin', `Making ${name} an observer`, including(ensemble, { ...server, type: 'observer' }));
}

export function planStop(ensemble: Ensemble, member: Member): Plan {
  const { servers } = ensemble.config;
  if (!ensemble.configInForce) return { kind: 'commit' };
  if (hasQuorum(ensemble, servers, member)) return done;
  const absent = absentVoters(
    ensemble,
    servers.filter(({ id }) => id !== member.id),
  );
  if (absent.length > 0)
    return wait(`Waiting for ${listOf(absent, 'and')}; without ${member.name} there would be no quorum`);
  if (servers.filter(votes).length > 1) return wait(`Waiting for ${member.name} to give up its vote`);
  // A lone voter has nobody to cover for it: a restart is an outage, and a rebuild would be the end of the data.
  return member.fate === 'rebuild'
    ? wait(`${member.name} is the only voter, so its data cannot be rebuilt from another`)
    : done;
}

/**
 * ZooKeeper has no command to move leadership, but a leader whose quorum port changes hands over to a voter that has
 * acknowledged the change. It keeps its own vote meanwhile, and `planMembership` then puts the port back.
 *
 * The heir must have a quorum without the old leader. That one logs clients' writes until it notices the change, and a
 * new leader turns away a follower that is ahead of it: were its vote needed, nobody would serve for `initLimit` ticks.
 */
export function planHandOver(ensemble: Ensemble, candidate?: Member): Plan {
  const { leader, config, modes, group } = ensemble;
  const others = config.servers.filter(({ id }) => id !== leader.id).toSorted((a, b) => a.id - b.id);
  const heirs = others.filter((server) => votes(server) && (!candidate || server.id === candidate.id));
  if (heirs.length === 0) return candidate ? wait(`${candidate.name} does not vote, so it cannot lead`) : done;
  const heir = heirs.find(({ id }) => acknowledges(ensemble, id));
  if (!heir) return wait(`Waiting for ${listOf(heirs.map(nameOf))} to be able to lead`);

  const moved = config.servers.map((server) =>
    server.id === leader.id
      ? { ...server, quorumPort: server.quorumPort === PORT.quorum ? PORT.spareQuorum : PORT.quorum }
      : server,
  );
  const moving = `Moving leadership from ${leader.name}${candidate ? ` to ${candidate.name}` : ''}`;
  if (!candidate && hasQuorum(ensemble, moved, leader)) return reconfigure('Switchover', moving, moved);

  // Observers acknowledge nothing, so with the other voters observing there is no one else to choose.
  const rivals = others.filter((server) => votes(server) && server !== heir && isOurs(ensemble, server));
  if (rivals.length > 0)
    return reconfigure(
      'Switchover',
      `Making ${nameOf(heir)} the only heir`,
      retyped(config.servers, rivals, 'observer'),
    );

  // An observer that gets its vote with the very change that moves leadership gives the heir its quorum.
  const observers = others.filter((server) => !votes(server));
  const seconder = observers.find(({ id }) => modes.get(id) === 'observer');
  if (seconder) return reconfigure('Switchover', moving, retyped(moved, [seconder], 'participant'));
  // One that still reports as a follower has yet to notice. Unlike a wait, a step keeps its vote from being restored.
  if (observers.some(({ id }) => modes.has(id))) return { kind: 'commit' };
  const returning = observers.find(({ id }) => isReady(group.members.find((member) => member.id === id)?.pod));
  if (returning) return wait(`Waiting for ${nameOf(returning)} to come back as an observer`);
  // With no third server, the heir is the only voter until the old leader has rejoined.
  return reconfigure('Switchover', moving, retyped(config.servers, [leader], 'observer'));
}

function retyped(servers: readonly Server[], chosen: readonly { id: number }[], type: Server['type']): Server[] {
  return servers.map((server) => (chosen.some(({ id }) => id === server.id) ? { ...server, type } : server));
}
