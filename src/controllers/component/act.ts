// Carries out a decision. Whatever deletes is decided twice: once from the caches, and again from fresh reads.
import { Claim, Pod } from '../../api/core.ts';
import { Component } from '../../api/kinds.ts';
import { ANNOTATION, componentLabels, selectorOf } from '../../api/labels.ts';
import { ParameterRefused } from '../../engines/engine.ts';
import { isApiError } from '../../kube/errors.ts';
import type { Context } from '../controller.ts';
import { digest, same } from '../digest.ts';
import { isOwnedBy, type Store } from '../store.ts';
import { type Act, decide, type Decision } from './decide.ts';
import type { Monitor } from './monitor.ts';
import { podOf, resourcesOf } from './pod.ts';
import { fitsOnceReplaced, isOverQuota } from './quota.ts';
import { writeRecord } from './record.ts';
import { intentOf, type MemberState, type Situation, situationOf } from './situation.ts';
import { storedFor } from './stored.ts';

const REASONS = { stop: 'Stop', restart: 'Restart', rebuild: 'Rebuild', remove: 'ScaleIn', resize: 'Resize' } as const;

export function start(context: Context, monitor: Monitor, situation: Situation, decision: Decision): void {
  if (decision.kind === 'done' || decision.kind === 'wait') return;
  const { component } = situation.resolved;
  const noteRefusal = (error: unknown): never => {
    if (error instanceof ParameterRefused)
      monitor.refusal = { digest: digest(situation.choice.inForce), message: error.message };
    throw error;
  };
  const reason = decision.kind === 'step' ? decision.reason : REASONS[decision.kind];
  const work = async () => {
    // A step may use a connection that is already open, which the lease's guard on the client would not stop.
    context.store.client.checkWrite();
    if (decision.kind === 'step') await decision.run().catch(noteRefusal);
    else if (await stillHolds(context, monitor, situation, decision)) await act(context.store, situation, decision);
    else return;
    context.log.info({ component: component.metadata.name, namespace: component.metadata.namespace }, decision.message);
    context.record(component, 'Normal', reason, decision.message);
  };
  monitor.stepper.run(decision.message, work, reason);
}

async function stillHolds(
  { store, clusterDomain }: Context,
  monitor: Monitor,
  { resolved, group }: Situation,
  planned: Act,
): Promise<boolean> {
  const { component, namespace, cluster, shortName } = resolved;
  const [current, pods] = await Promise.all([
    store.client.get(Component, component.metadata),
    store.client.list(Pod, { namespace, labelSelector: selectorOf(componentLabels(cluster, shortName)) }),
    monitor.refresh(),
  ]);
  const wishOf = ({ metadata }: Component) => [
    metadata.uid,
    metadata.generation,
    metadata.annotations?.[ANNOTATION.rebuild],
  ];
  if (!current || !same(wishOf(current), wishOf(component))) return false;

  const stored = { ...storedFor(store, component), pods: pods.filter((pod) => isOwnedBy(pod, component)) };
  const intent = intentOf(resolved, stored, clusterDomain, group.peers);
  monitor.track(intent.group);
  const again = decide(situationOf(intent, monitor, Date.now()));
  const targetsOf = ({ members }: Act) => members.map(({ name, pod }) => [name, pod?.metadata.uid]);
  return again.kind === planned.kind && same(targetsOf(again), targetsOf(planned));
}

async function act(store: Store, situation: Situation, { kind, members }: Act): Promise<void> {
  const { resolved } = situation;
  const keepsClaims = resolved.spec.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Retain';
  await Promise.all(
    members.map(async (member) => {
      if (kind === 'resize') return resize(store, situation, member);
      if (kind === 'restart' || kind === 'rebuild') await checkSuccessor(store, situation, member);
      // Claims go first. They stay for as long as the pod does, and mark the job as begun should the operator stop here.
      const claims = kind === 'rebuild' ? member.doomedClaims : kind === 'remove' && !keepsClaims ? member.claims : [];
      await Promise.all(claims.map((claim) => store.delete(Claim, claim)));
      if (member.pod) await store.delete(Pod, member.pod);
    }),
  );
  const { record } = storedFor(store, resolved.component);
  if (kind === 'remove' && record) {
    await writeRecord(store, resolved, {
      ...record,
      members: record.members.filter(({ name }) => !members.some((member) => member.name === name)),
    });
  }
}

/** A pod is not deleted for a successor that the API server would refuse. */
async function checkSuccessor(
  store: Store,
  { resolved, configuration }: Situation,
  member: MemberState,
): Promise<void> {
  await store.client
    .create(Pod, podOf(resolved, member, configuration, member.revisions), { dryRun: true })
    .catch((error: unknown) => {
      // The name is still taken, and a quota still counts the old pod.
      const expected = isApiError(error, 409) || (isOverQuota(error) && fitsOnceReplaced(error.message, member.pod));
      if (!expected) throw error;
    });
}

async function resize(store: Store, { resolved }: Situation, { pod, template, revisions }: MemberState): Promise<void> {
  const [main] = resolved.definition.spec.runtime.containers;
  if (!pod || !main) return;
  const containers = [{ name: main.name, resources: resourcesOf(main, resolved.blueprintOf(template)) }];
  let annotations: Record<string, string> = { [ANNOTATION.resources]: revisions.resources };
  try {
    await store.patch(Pod, pod, { spec: { containers } }, { type: 'strategic', subresource: 'resize' });
  } catch (error) {
    // This Kubernetes has no resizing, or not of this kind, such as one that changes the QoS class.
    if (!isApiError(error, 403, 404, 422) || isOverQuota(error)) throw error;
    annotations = { [ANNOTATION.revision]: 'resize-refused' };
  }
  await store.patch(Pod, pod, { metadata: { annotations } });
}
