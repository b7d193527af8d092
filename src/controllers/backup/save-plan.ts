// Works out one attempt at a backup: which members are read, and what the backup will say of itself.
import type { Contents } from '../../api/backups.ts';
import type { Container, PodSpec } from '../../api/core.ts';
import type { Backup, Component } from '../../api/kinds.ts';
import { summarise } from '../../api/problems.ts';
import type { Contact } from '../../engines/archivist.ts';
import type { Member } from '../../engines/engine.ts';
import { claimName } from '../component/claims.ts';
import { fileOf } from '../component/parameters.ts';
import { resolveComponent, type Resolved } from '../component/resolve.ts';
import type { Context } from '../controller.ts';
import { type Archived, contactOf, doorsOf, holdersOf, isAtRest } from './holders.ts';
import { directoriesOf, type Plan } from './job.ts';
import { fail, type Obstacle, waitFor } from './obstacle.ts';
import type { Place } from './providers.ts';
import { type Running, savedSpecOf } from './saved-cluster.ts';
import type { Target } from './target.ts';

/** Twice the time that emptying a shard may take. */
const MOVE_PATIENCE_MS = 2 * 3_600_000;

export function contentsOf({ cluster, holder }: Target): Contents {
  return {
    cluster: cluster.metadata.name,
    clusterUID: cluster.metadata.uid ?? '',
    component: holder.name,
    engine: holder.engine.name,
    serviceVersion: holder.components[0]?.spec.serviceVersion ?? '',
    shards: holder.isSharding ? holder.components.length : undefined,
    consistency: holder.archivist.consistency,
  };
}

export function obstacleTo(context: Context, { cluster, holder }: Target): Obstacle | undefined {
  const { name } = cluster.metadata;
  if (holder.components.some(({ spec }) => spec.stop))
    return fail(`${holder.name} of Cluster ${name} is stopped; start it first`);
  const silent = holder.components.map((component) => contactOf(context, component)).find(({ ok }) => !ok);
  if (silent && !silent.ok) return waitFor(summarise(silent.problems));
  if (cluster.status?.conditions?.some(({ type, status }) => type === 'Restore' && status !== 'True'))
    return waitFor(`Cluster ${name} has not been restored yet`);
  return isAtRest(cluster, holder)
    ? undefined
    : waitFor(`the shards of ${name} are changing (${cluster.status?.message ?? 'a new spec'})`, MOVE_PATIENCE_MS);
}

export async function planSave(context: Context, backup: Backup, target: Target, place: Place, path: string) {
  const { cluster, holder, policy } = target;
  const doors = doorsOf(context, cluster, holder);
  if (!doors.ok) return fail(summarise(doors.problems));
  // The backup is to hold every write that came before it, so what the leader last said is not recent enough.
  await Promise.all(holder.components.flatMap(({ metadata }) => context.monitors.get(metadata)?.refresh() ?? []));

  const { matchLabels, fallbackLabelSelector } = policy.spec.target.podSelector;
  const { gateway, readsClaims } = holder.archivist;
  const asked = doors.value.map((door) =>
    contactOf(context, door, gateway ? undefined : [matchLabels, fallbackLabelSelector?.matchLabels]),
  );
  const behind = gateway ? holdersOf(context, cluster).filter(({ engine }) => engine?.name !== gateway) : [];
  const others = behind.flatMap(({ components }) => components.map((component) => contactOf(context, component)));
  const [problem] = [...asked, ...others].flatMap((contact) => (contact.ok ? [] : contact.problems));
  if (problem) return waitFor(problem);
  const contactsOf = (list: typeof asked): Contact[] =>
    list.flatMap((contact) => (contact.ok ? [{ ...contact.value, chosen: undefined }] : []));

  const [door, first] = [doors.value[0], asked[0]];
  const resolved = door && resolveComponent(door, context.catalogue());
  if (!resolved?.ok || !first?.ok) return waitFor(`${holder.name} is invalid`);
  const claims = readsClaims ? claimsOf(resolved.value, holder, first.value.chosen) : {};
  if (!claims)
    return fail(`${holder.name} keeps its data on no claim named ${holder.archivist.claims[0]}, so it cannot be read`);

  const { name, namespace = '', uid = '' } = backup.metadata;
  const method = backup.spec.backupMethod ?? '';
  const clusterSpec = savedSpecOf(cluster.spec, (unit) =>
    runningOf(context, holdersOf(context, cluster).find((one) => one.name === unit)?.components[0]),
  );
  const subject = { name, namespace, uid, method, contents: contentsOf(target), clusterSpec };
  const directories = directoriesOf(claims);
  const work = {
    kind: 'save',
    path,
    subject,
    directories,
    sources: contactsOf(asked),
    behind: contactsOf(others),
  } as const;
  const { resources } = policy.spec.backupMethods.find((one) => one.name === method)?.runtimeSettings ?? {};
  const pod = placementOf(resolved.value, first.value.chosen, readsClaims);
  return {
    kind: 'plan',
    place,
    work,
    claims,
    pod,
    resources: resources as Container['resources'],
  } as const satisfies Plan & { kind: 'plan' };
}

type Templated = Member & { readonly template?: string };

/** Undefined if the member lacks the one that is required. */
export function claimsOf({ blueprintOf }: Resolved, { archivist }: Archived, { name, template }: Templated) {
  const present = archivist.claims.filter((claim) => blueprintOf(template).claims.includes(claim));
  return present[0] === archivist.claims[0]
    ? Object.fromEntries(present.map((claim) => [claim, claimName(claim, name)]))
    : undefined;
}

/** A Job may run wherever the members may. One that reads a member's claims must be on its node, and be its user. */
export function placementOf(resolved: Resolved, { template, pod }: Templated, readsClaims?: boolean): Partial<PodSpec> {
  const { tolerations, nodeSelector } = resolved.blueprintOf(template).schedulingPolicy ?? {};
  if (!readsClaims) return { tolerations, nodeSelector };
  const matchFields = [{ key: 'metadata.name', operator: 'In' as const, values: [pod?.spec?.nodeName ?? ''] }];
  const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchFields }] } };
  return { tolerations, affinity: { nodeAffinity }, securityContext: userOf(resolved, template) };
}

export function userOf(
  { definition, blueprintOf }: Resolved,
  template: string | undefined,
): PodSpec['securityContext'] {
  return { ...definition.spec.runtime.securityContext, ...blueprintOf(template).podOverrides?.securityContext };
}

function runningOf({ catalogue, monitors }: Context, component: Component | undefined): Running | undefined {
  const resolved = component && resolveComponent(component, catalogue());
  const group = component && monitors.get(component.metadata)?.heard?.group;
  if (!resolved?.ok || !group) return undefined;
  const parameters: Record<string, Record<string, string>> = {};
  for (const [key, value] of Object.entries(group.parameters)) {
    const config = fileOf(resolved.value.parameterFiles, key)?.rules.templateName;
    if (config && value !== null) (parameters[config] ??= {})[key] = value;
  }
  return { serviceVersion: resolved.value.spec.serviceVersion, parameters };
}
