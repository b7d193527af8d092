// Draws a Cluster: how it is, what Keelson is waiting for, its topology, and how to reach it. Pure.
import { styleText } from 'node:util';
import type { MemberStatus } from '../../api/component.ts';
import type { Service } from '../../api/core.ts';
import type { Cluster, Component } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { Frame } from '../terminal/live.ts';
import { ageOf, branches, columns, counted, oneLine, paintPhase, type Row, section } from '../terminal/text.ts';
import { isShard, type Part, partsOf, shortNameOf } from './parts.ts';

export interface AccountSecret {
  readonly account: string;
  /** Absent for a Secret that shards share. */
  readonly component?: string;
  readonly secret: string;
}

export interface Sighting {
  readonly cluster: Cluster;
  readonly components: readonly Component[];
  readonly services?: readonly Service[];
  readonly accounts?: readonly AccountSecret[];
}

/** One line: the phase, and what Keelson is doing or waiting for. */
export function headlineOf({ metadata, status }: Cluster): string {
  if (!status?.phase) return `${paintPhase('Pending')}: Waiting for the operator to see it`;
  const isBehind = status.observedGeneration !== metadata.generation;
  const news = metadata.deletionTimestamp ? 'deletion' : 'last edit';
  const message = isBehind ? `Waiting for the operator to see the ${news}` : oneLine(status.message);
  return [paintPhase(status.phase), message].filter(Boolean).join(': ');
}

function stateOf({ serving }: MemberStatus, { spec }: Component): string {
  if (serving) return 'serving';
  if (spec.stop) return 'stopped';
  return serving === false ? 'not serving' : 'no answer';
}

export const lagOf = ({ lag }: MemberStatus): string => (lag ? `${lag.toLocaleString('en')}+` : '');

function memberRow(member: MemberStatus, component: Component): Row {
  const { name, role = '-', lag, leaving, upToDate } = member;
  const remarks = [
    lag && `${lagOf(member)} writes behind`,
    leaving && 'leaving',
    member.serving && upToDate === false && !leaving && 'not up to date',
    oneLine(component.status?.message?.[`Pod/${name}`]),
  ];
  return [name, role, paintPhase(stateOf(member, component)), remarks.filter(Boolean).join('; ')];
}

function summaryOf({ spec }: Component): string {
  const { cpu, memory } = { ...spec.resources?.requests, ...spec.resources?.limits };
  const facts = [
    [spec.compDef, spec.serviceVersion].filter(Boolean).join(' '),
    cpu && `cpu ${cpu}`,
    memory && `memory ${memory}`,
    ...(spec.volumeClaimTemplates ?? []).map((claim) => `${claim.name} ${claim.spec.resources.requests.storage}`),
  ];
  return styleText('dim', facts.filter(Boolean).join(', '));
}

function componentLines(component: Component, summary: string): string[] {
  const { phase = 'Pending', members = [] } = component.status ?? {};
  const serving = `${members.filter((member) => member.serving).length}/${component.spec.replicas ?? 1} serving`;
  const rows = columns(members.map((member) => memberRow(member, component)));
  return [
    [shortNameOf(component), paintPhase(phase), serving, summary].join('   ').trimEnd(),
    ...branches(rows.map((row) => [row])),
  ];
}

function partLines({ name, components }: Part): string[] {
  const [first] = components;
  if (!first) return [`${name}   not made yet`];
  if (!isShard(first)) return componentLines(first, summaryOf(first));
  return [
    [name, counted(components.length, 'shard'), summaryOf(first)].join('   '),
    ...branches(components.map((shard) => componentLines(shard, ''))),
  ];
}

export function topologyOf({ cluster, components }: Sighting): Frame {
  const memberNews = (component: Component) =>
    (component.status?.members ?? []).map((member) => {
      const [name, ...facts] = memberRow(member, component);
      return `  ${name}: ${facts.filter((fact) => fact && fact !== '-').join(', ')}`;
    });
  return { picture: partsOf(cluster, components).flatMap(partLines), news: components.flatMap(memberNews) };
}

function endpointRow({ metadata, spec, status }: Service): Row {
  const ports = (spec?.ports ?? []).map(({ name, port, nodePort }) =>
    [port, nodePort && `:${nodePort}`, name && ` (${name})`].filter(Boolean).join(''),
  );
  const external = (status?.loadBalancer?.ingress ?? []).map(({ hostname, ip }) => hostname ?? ip).join(', ');
  const reach = { LoadBalancer: `LoadBalancer ${external || 'pending'}`, NodePort: 'NodePort' }[spec?.type as string];
  const target = spec?.selector?.[LABEL.role] ?? spec?.selector?.[LABEL.pod] ?? 'any member';
  return [`${metadata.name}.${metadata.namespace}.svc`, target, ports.join(', '), reach ?? ''];
}

/** A headless Service is for the members, unless their component has no other way in. */
function endpointsOf({ services = [] }: Sighting): Service[] {
  const isHeadless = ({ spec }: Service) => spec?.clusterIP === 'None';
  const served = new Set(services.filter((service) => !isHeadless(service)).map(shortNameOf));
  return services.filter((service) => !isHeadless(service) || !served.has(shortNameOf(service)));
}

/** Each shard's copy of a shared Secret is left out. */
function accountsOf({ components, accounts = [] }: Sighting): AccountSecret[] {
  const shards = new Set(components.filter(isShard).map(shortNameOf));
  const shared = new Set(accounts.filter(({ component }) => !component).map(({ account }) => account));
  return accounts.filter(({ account, component = '' }) => !(shards.has(component) && shared.has(account)));
}

export function pictureOf(sighting: Sighting): string[] {
  const { cluster } = sighting;
  const { metadata, spec } = cluster;

  return [
    ...columns([
      ['Cluster:', `${metadata.name}, in namespace ${metadata.namespace}, ${ageOf(metadata.creationTimestamp)} old`],
      ...(spec.clusterDef ? [['Definition:', [spec.clusterDef, spec.topology].filter(Boolean).join(', ')]] : []),
      ['Termination:', spec.terminationPolicy],
      ['Status:', headlineOf(cluster)],
    ]),
    ...section('Topology', topologyOf(sighting).picture),
    ...section('Endpoints', columns(endpointsOf(sighting).map(endpointRow))),
    ...section('Accounts', columns(accountsOf(sighting).map(({ account, secret }) => [account, `Secret ${secret}`]))),
  ];
}
