// Keeps the labels and annotations of running pods current, above all the role by which Services choose them.
import { Pod } from '../../api/core.ts';
import { LABEL } from '../../api/labels.ts';
import { isReady } from '../../api/pod-state.ts';
import { failuresOf, type Store } from '../store.ts';
import { metadataPatch } from './metadata.ts';
import { liveMetadataOf } from './pod.ts';
import type { MemberState, Situation } from './situation.ts';

/**
 * The leader is labelled first. Kubernetes acts on the first change to a Service's pods at once, and on the next a
 * second or two later, so the other order would leave the leader's Service empty for that long.
 */
export async function relabel(store: Store, situation: Situation, isHandingOver: boolean): Promise<void> {
  const { resolved, members, configuration, view } = situation;
  const update = async (member: MemberState) => {
    if (!member.pod) return;
    const { labels, annotations } = liveMetadataOf(resolved, member, configuration);
    const role = roleLabelOf(situation, member, isHandingOver) ?? null;
    const metadata = metadataPatch(member.pod.metadata, { labels: { ...labels, [LABEL.role]: role }, annotations });
    if (metadata) await store.patch(Pod, member.pod, { metadata });
  };
  const failures = [
    ...(await failuresOf(...members.filter(({ name }) => name === view.leader).map(update))),
    ...(await failuresOf(...members.filter(({ name }) => name !== view.leader).map(update))),
  ];
  if (failures.length > 0) throw failures[0];
}

/**
 * A member that cannot be asked keeps its role for as long as it is ready and no other has taken an exclusive one.
 * So does a leader in the midst of a hand-over, which has stepped down and so takes no write.
 */
export function roleLabelOf(
  { resolved, members }: Situation,
  { pod, role, serving }: MemberState,
  isHandingOver: boolean,
): string | undefined {
  const last = pod?.metadata.labels?.[LABEL.role];
  const isExclusive = resolved.definition.spec.roles?.some(({ name, isExclusive }) => name === last && isExclusive);
  if (isExclusive && members.some((other) => other.role === last)) return role;
  const isSilent = role === undefined && serving !== false && isReady(pod);
  return isSilent || (isExclusive && isHandingOver) ? last : role;
}
