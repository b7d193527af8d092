// Puts the spec, the stored objects and the engine's reports together into one picture of a component. Pure.
import { rebuildRequest, switchoverRequest, type SwitchoverRequest } from '../../api/component.ts';
import type { Claim, Pod, Secret, Service } from '../../api/core.ts';
import type { ComponentParameter } from '../../api/kinds.ts';
import { ANNOTATION, LABEL } from '../../api/labels.ts';
import { failureOf, isRunning, unreadyFor } from '../../api/pod-state.ts';
import type { Driver, Fate, Group, Member, MemberView, Peer, Reports, View } from '../../engines/engine.ts';
import { annotationOf } from '../annotation.ts';
import { remedyFor, type Standing, standingOf } from '../tls/standing.ts';
import { type Credentials, credentialsOf } from './accounts.ts';
import { exposureOf, externalServices } from './exposure.ts';
import { type Configuration, configurationOf, filesFor } from './files.ts';
import { variablesFor } from './inputs/delivery.ts';
import { type Choice, chooseParameters } from './parameter-trial.ts';
import { pickParameters } from './parameters.ts';
import { type ComponentRecord, enrol, type Enrolled } from './record.ts';
import type { Resolved } from './resolve.ts';
import { type Change, changeOf, type Revisions, revisionsOf } from './revision.ts';
import { headlessName, servicesOf } from './services.ts';

/** What the API server holds for a component. */
export interface Stored {
  readonly record?: ComponentRecord;
  readonly overrides?: ComponentParameter;
  readonly isClusterRunning?: boolean;
  readonly pods: readonly Pod[];
  readonly claims: readonly Claim[];
  readonly secrets: readonly Secret[];
  readonly services: readonly Service[];
}

/** What the component should be, as far as that is known without asking the engine. */
export interface Intent {
  readonly resolved: Resolved;
  readonly stored: Stored;
  readonly record: ComponentRecord;
  readonly choice: Choice;
  readonly credentials?: Credentials;
  readonly tls: Standing;
  readonly configuration: Configuration;
  readonly group: Omit<Group, 'members'> & { readonly members: readonly (Member & Enrolled)[] };
}

export interface MemberState extends Member, MemberView {
  readonly template?: string;
  readonly claims: readonly Claim[];
  readonly revisions: Revisions;
  readonly change: Change;
  /** Whether it has new certificates to load, which takes no restart. */
  readonly reload?: boolean;
  /** Whether its data is to be thrown away and fetched again from the others. */
  readonly discard: boolean;
  /** The claims that are lost, deleted or to be rebuilt. Losing one is no reason to throw the others away. */
  readonly doomedClaims: readonly Claim[];
  readonly failure?: string;
}

/** What has been heard from the engine. */
export interface Heard {
  readonly driver: Driver;
  readonly reports: Reports;
  /** False just after the operator has started, until the members have had their first say. */
  readonly informed: boolean;
}

export interface Situation extends Intent, Heard {
  readonly view: View;
  readonly members: readonly MemberState[];
  readonly switchover?: SwitchoverRequest;
  readonly now: number;
}

/** How long a running member may take to serve before it counts as failed. */
const PATIENCE_MS = 300_000;

export function intentOf(resolved: Resolved, stored: Stored, clusterDomain: string, peers: readonly Peer[]): Intent {
  const { parameterFiles: files, instances, namespace } = resolved;
  const choice = chooseParameters(resolved, stored);
  const record = enrol(resolved, stored, pickParameters(files, choice.inForce, 'dynamic'));
  const credentials = credentialsOf(resolved, stored.secrets);
  const tls = standingOf(resolved, stored.secrets, stored.pods);
  const wanted = new Set(instances.map(({ name }) => name));
  const pods = new Map(stored.pods.map((pod) => [pod.metadata.name, pod]));
  const external = externalServices(servicesOf(resolved, record.members));
  const services = new Map(stored.services.map((service) => [service.metadata.name, service]));
  const exposed = (pod: string, service = external.get(pod)) =>
    service ? exposureOf(services.get(service), pods.get(pod)) : undefined;
  const group = {
    name: resolved.name,
    definition: resolved.definition.spec,
    spec: resolved.spec,
    isClusterRunning: stored.isClusterRunning,
    isEnding: resolved.component.metadata.deletionTimestamp !== undefined,
    peers,
    memory: record.memory ?? {},
    founding: record.founding !== undefined,
    parameters: record.founding
      ? { ...pickParameters(files, choice.inForce, 'static'), ...record.founding }
      : choice.inForce,
    accounts: credentials?.accounts ?? {},
    variables: variablesFor(resolved),
    references: resolved.inputs?.references,
    certificates: tls.certificates,
    members: record.members.map((member) => ({
      ...member,
      host: `${member.name}.${headlessName(resolved, member.template)}.${namespace}.svc.${clusterDomain}`,
      fate: (record.founding || wanted.has(member.name) ? 'stay' : 'leave') satisfies Fate as Fate,
      pod: pods.get(member.name),
      resources: resolved.blueprintOf(member.template).resources,
      exposed: exposed(member.name),
    })),
  };
  const configuration = configurationOf(resolved, group);
  const withFiles = { ...group, ...filesFor(resolved, configuration, group) };
  return { resolved, stored, record, choice, credentials, tls, group: withFiles, configuration };
}

export function situationOf(intent: Intent, { driver, reports, informed }: Heard, now: number): Situation {
  const { resolved, stored, group, configuration, credentials, tls } = intent;
  const view = driver.view(group, reports);
  const doomed = new Set(annotationOf(resolved.component, ANNOTATION.rebuild, rebuildRequest)?.uids);
  const isDoomed = ({ metadata }: Pod | Claim) => doomed.has(metadata.uid ?? '');

  const byTemplate = new Map<string | undefined, Revisions>();
  const states = group.members.map((member): MemberState => {
    const { name, pod, template } = member;
    const claims = stored.claims.filter(({ metadata }) => metadata.labels?.[LABEL.pod] === name);
    const revisions =
      byTemplate.get(template) ??
      revisionsOf(resolved, resolved.blueprintOf(template), configuration.revision, credentials?.stamp ?? '');
    byTemplate.set(template, revisions);
    const remedy = remedyFor(resolved, tls, pod);
    const seen = view.members.get(name);
    const stalled = pod && isRunning(pod) && !seen?.serving && unreadyFor(pod, now) > PATIENCE_MS;
    const doomedClaims = claims.filter(
      (claim) => isDoomed(claim) || claim.metadata.deletionTimestamp || claim.status?.phase === 'Lost',
    );
    return {
      ...member,
      ...seen,
      claims,
      hasOlderFiles: pod && pod.metadata.annotations?.[ANNOTATION.configRevision] !== configuration.revision,
      revisions: { ...revisions, stamps: tls.stamps },
      reload: remedy === 'reload',
      serving: seen?.serving && !pod?.metadata.deletionTimestamp,
      change:
        !pod || resolved.halt || !credentials || !tls.stamps
          ? 'none'
          : remedy === 'restart'
            ? remedy
            : changeOf(pod, revisions),
      doomedClaims,
      discard: doomedClaims.length > 0 || (pod !== undefined && isDoomed(pod)),
      failure:
        (pod && failureOf(pod)) ??
        (stalled ? `has been running for ${PATIENCE_MS / 60_000} minutes without serving` : undefined),
    };
  });
  const next = nextToStop(resolved, states);
  const members = states.map((member): MemberState =>
    member === next ? { ...member, fate: member.discard ? 'rebuild' : 'restart' } : member,
  );
  const switchover = annotationOf(resolved.component, ANNOTATION.switchover, switchoverRequest);
  return { ...intent, group: { ...group, members }, driver, reports, informed, view, members, switchover, now };
}

/** How many of `count` members the update strategy lets Keelson change in all. */
export function rolloutLimit(spec: Pick<Resolved['spec'], 'instanceUpdateStrategy'>, count: number): number {
  const { type, rollingUpdate: { replicas: share = '100%' } = {} } = spec.instanceUpdateStrategy ?? {};
  if (type === 'OnDelete') return 0;
  return String(share).endsWith('%') ? Math.ceil((count * Number.parseInt(String(share))) / 100) : Number(share);
}

/** The members that the update strategy lets Keelson change now, in the order of a rollout: the leader last. */
export function dueForChange({ spec, definition }: Resolved, members: readonly MemberState[]): MemberState[] {
  const staying = members.filter(({ fate }) => fate !== 'leave');
  const outdated = staying.filter(({ change }) => change !== 'none');
  const allowed = rolloutLimit(spec, staying.length) - (staying.length - outdated.length);
  const priorityOf = ({ role }: MemberState) =>
    definition.spec.roles?.find(({ name }) => name === role)?.updatePriority ?? 0;
  return outdated
    .filter(({ change }) => change !== 'restart' || spec.podUpdatePolicy !== 'StrictInPlace')
    .toSorted((a, b) => priorityOf(a) - priorityOf(b) || b.ordinal - a.ordinal)
    .slice(0, Math.max(0, allowed));
}

/** A working member is stopped only while all the others work, so a rollout ends at the first that does not come back. */
function nextToStop(resolved: Resolved, members: readonly MemberState[]): MemberState | undefined {
  const discarded = members.filter(
    ({ discard, fate, pod, doomedClaims }) =>
      discard &&
      fate === 'stay' &&
      [pod, ...doomedClaims].some((object) => object && !object.metadata.deletionTimestamp),
  );
  const broken = discarded.find(({ serving }) => !serving);
  if (broken) return broken;
  if (members.some(({ serving, fate }) => !serving || fate === 'leave')) return undefined;
  const due = dueForChange(resolved, members)[0];
  return discarded[0] ?? (due?.change === 'restart' ? due : undefined);
}
