// The next safe step for the members of one shard. Pure.
//
// A primary starts held: on a port that neither clients nor replicas know, while it takes its usual part in the cluster's
// gossip and votes. So whatever it has lost while it was down, nobody copies that loss before it is admitted here.
import { isReady } from '../../../api/pod-state.ts';
import { listOfNames } from '../../../api/problems.ts';
import { done, type Member, type Move, wait } from '../../engine.ts';
import { isAhead } from '../replication/position.ts';
import type { NodeReport } from './report.ts';
import { isInStep, leaderOf, type Node, type ShardState } from './shard.ts';

export type Action =
  /** Opens a held node to clients and replicas. */
  | { readonly kind: 'admit'; readonly node: Node }
  /** Makes a node a replica. What it holds is replaced. */
  | { readonly kind: 'join'; readonly node: Node; readonly primary: Node }
  /** Has a replica take over from a primary that can no longer hand over. */
  | { readonly kind: 'promote'; readonly node: Node }
  /** Has a replica take over once it has every write, while the primary pauses its clients. */
  | { readonly kind: 'handOver'; readonly node: Node; readonly primary: Node }
  /** Turns a replica into an empty primary that knows nobody. */
  | { readonly kind: 'reset'; readonly node: Node };

export type Plan = Action | Exclude<Move, { kind: 'step' }>;

/** A replica that learns its primary's new address from gossip, and not from the primary, goes on trying the old one. */
export const copiesFrom = ({ follows, source }: Pick<NodeReport, 'follows' | 'source'>, { report }: Node): boolean =>
  follows === report.id && source === `${report.address.ip}:${report.address.port}`;

export function planMembership(state: ShardState): Plan {
  const { primary, nodes, silent } = state;
  // A replica can be elected at any time, and has to be open by then.
  const heldReplica = nodes.find(({ report }) => report.held && report.follows);
  if (heldReplica) return { kind: 'admit', node: heldReplica };
  if (!primary) return planWithoutPrimary(state);
  if (primary.report.held) return planReturn(state, primary);

  const others = nodes.filter((node) => node !== primary && node.member.fate !== 'leave');
  // One that still claims slots gives them up first: by gossip or, if nobody else claims them, through the Sharder.
  const joiner = others.find(({ report }) => !copiesFrom(report, primary) && report.slots.length === 0);
  if (joiner) return { kind: 'join', node: joiner, primary };
  if (primary.member.fate === 'leave') {
    return primary.report.slots.length > 0
      ? planHandOver(state)
      : wait(`${primary.member.name} can hand over once the shard has slots`);
  }
  const behind = [
    ...others.filter((node) => !isInStep(node, primary)).map(({ member }) => member),
    ...silent.filter(({ fate }) => fate !== 'leave'),
  ];
  return behind.length > 0 ? wait(`Waiting for ${listOfNames(behind)} to catch up with ${primary.member.name}`) : done;
}

/** Those with keys come first, and of them those that have kept running, as their memory is newer than any file. */
function bestOf(replicas: readonly Node[]): Node | undefined {
  const hasKeys = ({ report }: Node) => Number(report.hasKeys);
  const hasRun = ({ report }: Node) => Number(report.link !== 'never');
  const offsetOf = ({ report }: Node) => report.position?.offset ?? 0;
  return replicas
    .filter((node) => hasRun(node) || hasKeys(node))
    .toSorted((a, b) => hasKeys(b) - hasKeys(a) || hasRun(b) - hasRun(a) || offsetOf(b) - offsetOf(a))[0];
}

/** A forced election skips the server's own check of a replica's age, and the primary then copies the winner. */
function mayReplace({ report: replica }: Node, { report: primary }: Node): boolean {
  if (!primary.hasKeys) return true;
  if (!replica.hasKeys || !replica.position) return false;
  return !primary.position || !isAhead(primary.position, replica.position);
}

/** The primary has restarted before the cluster replaced it. Its files may lack the last writes, or everything. */
function planReturn({ nodes, silent }: ShardState, primary: Node): Plan {
  const { id, slots, hasKeys } = primary.report;
  if (slots.length === 0) return { kind: 'admit', node: primary };
  const replicas = nodes.filter(({ report }) => report.follows === id);
  const heir = bestOf(replicas.filter((node) => mayReplace(node, primary)));
  if (heir) return { kind: 'promote', node: heir };
  // One that has not yet noticed the restart has not said how far it got.
  const unaware = replicas.filter(({ report }) => report.link === 'up').map(({ member }) => member);
  // A replica that is down has only its files, which are no newer than the primary's, unless those are gone.
  const unheard = [...unaware, ...silent.filter(({ pod }) => !hasKeys || isReady(pod))];
  return unheard.length > 0
    ? wait(`${primary.member.name} has restarted, and waits for ${listOfNames(unheard)}, which may have newer data`)
    : { kind: 'admit', node: primary };
}

function planWithoutPrimary({ group, nodes, silent }: ShardState): Plan {
  const { primary: name, primaryId } = group.memory;
  const isReplaced = nodes.some(({ member, report }) => member.name === name && report.id !== primaryId);
  const hasNewcomer = nodes.some(({ report }) => report.held);
  // The cluster elects no replica that has restarted, and never fails a primary at whose address another node answers.
  // So it is done here, once the primary is known to have lost its volume.
  const isOrphan = ({ report }: Node) =>
    report.followsOwner && (silent.length === 0 ? hasNewcomer : isReplaced && report.follows === primaryId);
  const heir = bestOf(nodes.filter(isOrphan));
  if (heir) return { kind: 'promote', node: heir };
  if (silent.length > 0) return wait(`Waiting for ${listOfNames(silent)} to answer, or for a replica to be elected`);

  // A primary whose last slot goes to an empty shard follows it there, replicas and all. They hold only copies then.
  const strayed = nodes.find(
    ({ report }) => report.link === 'up' && !nodes.some((other) => other.report.id === report.follows),
  );
  return strayed && !hasNewcomer && strayed.report.follows !== primaryId
    ? { kind: 'reset', node: strayed }
    : wait(`No member has the data of ${group.name}; restore the volume of its primary`);
}

export function planHandOver(state: ShardState, candidate?: Member): Plan {
  const leader = leaderOf(state);
  if (!leader) return wait('Waiting for the shard to have a primary');
  const eligible = ({ name, fate }: Member) =>
    name !== leader.member.name && fate !== 'leave' && (!candidate || candidate.name === name);
  const heirs = state.group.members.filter(eligible);
  // The cluster holds no election for a shard without slots, which has nothing to lose either.
  if (heirs.length === 0 || leader.report.slots.length === 0) return done;
  const node = state.nodes.find(
    (one) => eligible(one.member) && isInStep(one, leader) && one.report.healthy && !one.pod.metadata.deletionTimestamp,
  );
  return node
    ? { kind: 'handOver', node, primary: leader }
    : wait(`Waiting for ${candidate?.name ?? 'a replica'} to catch up, so that it can take over`);
}

export function planStop(state: ShardState, { name, fate }: Member): Plan {
  const { group, nodes, primary } = state;
  const leader = leaderOf(state);
  if (leader && leader.member.name !== name) return done;
  if (leader && leader.report.slots.length === 0 && !leader.report.hasKeys) return done;
  if (fate !== 'rebuild') return group.members.length === 1 ? done : wait(`Waiting for a primary other than ${name}`);
  const copy = bestOf(nodes.filter(({ member, report }) => member.name !== name && report.followsOwner));
  return copy && !primary ? done : wait(`${name} may hold the only copy of the shard's data, so it is not rebuilt`);
}
