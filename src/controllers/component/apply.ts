// Writes the objects that a component needs, where they differ, and removes those that it no longer does.
import { BACKUP_ANNOTATION } from '../../api/backup-labels.ts';
import { Claim, ConfigMap, DisruptionBudget, Pod, Service } from '../../api/core.ts';
import type { Kind, KubeObject } from '../../api/kind.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { isReady } from '../../api/pod-state.ts';
import { failuresOf, type Store } from '../store.ts';
import { awaitsAddress } from '../tls/standing.ts';
import { forgetFormerPasswords } from './accounts.ts';
import { claimsOf, ensureClaim } from './claims.ts';
import { configMapsOf } from './files.ts';
import { canStart, copyCredentials, environmentOf } from './inputs/delivery.ts';
import { podOf } from './pod.ts';
import { relabel } from './relabel.ts';
import type { Resolved } from './resolve.ts';
import { budgetsOf, servicesOf } from './services.ts';
import type { MemberState, Situation } from './situation.ts';
import { ownedFor } from './stored.ts';

/** Returns what failed. One refused object keeps no other from being written, but for the files that pods mount. */
export async function apply(store: Store, situation: Situation, isHandingOver: boolean): Promise<unknown[]> {
  const { resolved, members, configuration, stored } = situation;
  const files = writeFiles(store, situation);
  const toCreate = podsToCreate(situation).filter(
    (member) => canStart(resolved, member.name) && !awaitsAddress(situation, member),
  );
  // A restore needs the claims, and no server on them.
  const awaitsData =
    resolved.engine.archivist?.fills && resolved.component.metadata.annotations?.[BACKUP_ANNOTATION.awaitsData];

  return failuresOf(
    files,
    files.then(() => relabel(store, situation, isHandingOver)),
    ...members.map(async (member) => {
      if (!member.pod && !toCreate.includes(member))
        return member.fate === 'leave' ? undefined : growClaims(store, resolved, member);
      if (member.fate !== 'leave' || !member.pod)
        await Promise.all([files, ...claimsOf(resolved, member).map((claim) => ensureClaim(store, claim))]);
      if (!member.pod && !awaitsData) await store.create(Pod, podOf(resolved, member, configuration, member.revisions));
    }),
    converge(store, resolved, Service, servicesOf(resolved, members)),
    converge(store, resolved, DisruptionBudget, budgetsOf(resolved, members)),

    forgetFormerPasswords(
      store,
      situation.tls.stamps && members.every(({ pod, change }) => pod && change === 'none') ? stored.secrets : [],
    ),
  );
}

/** Files and variables are left as they are while what they are made from cannot be had. */
async function writeFiles(store: Store, { resolved, configuration, stored }: Situation): Promise<void> {
  if (resolved.halt) return;
  const inUse = stored.pods.flatMap(({ metadata }) => metadata.annotations?.[ANNOTATION.configRevision] ?? []);
  const files = configMapsOf(resolved, configuration, inUse, ownedFor(store, ConfigMap, resolved.component));
  await Promise.all([
    converge(store, resolved, ConfigMap, [...files, ...environmentOf(resolved, configuration)]),
    copyCredentials(store, resolved),
  ]);
}

async function converge<T extends KubeObject>(
  store: Store,
  { component }: Resolved,
  kind: Kind<T>,
  wanted: readonly T[],
): Promise<void> {
  const names = new Set(wanted.map(({ metadata }) => metadata.name));
  await Promise.all(wanted.map((object) => store.ensure(kind, object)));
  await Promise.all(
    ownedFor(store, kind, component)
      .filter(({ metadata }) => !names.has(metadata.name))
      .map((orphan) => store.delete(kind, orphan)),
  );
}

function podsToCreate({
  resolved: { spec, definition },
  members,
  credentials,
  tls,
  view,
  informed,
}: Situation): MemberState[] {
  if (spec.stop || !credentials || !tls.stamps) return [];
  // A member that is leaving comes back for as long as the engine counts on it: its vote may be what the rest lack.
  const isNeeded = ({ fate, counted }: MemberState) => fate !== 'leave' || (counted ?? (informed && !view.available));
  const missing = members.filter(
    (member) => !member.pod && isNeeded(member) && !member.claims.some(({ metadata }) => metadata.deletionTimestamp),
  );
  if (definition.spec.podManagementPolicy === 'Parallel') return missing;
  // A member that has run before is replaced at once, whatever the state of those before it. Being ready is
  // enough, as a member may get a role only once those after it are there.
  const next = members.find(({ serving, pod }) => !serving && !isReady(pod));
  return missing.filter((member) => member === next || member.claims.length > 0);
}

async function growClaims(store: Store, resolved: Resolved, member: MemberState): Promise<void> {
  await Promise.all(
    claimsOf(resolved, member)
      .filter(({ metadata }) => store.get(Claim, metadata))
      .map((claim) => ensureClaim(store, claim)),
  );
}
