// Keeps a component's certificates, and its Cluster's CA and the ConfigMap for clients, as they should be.
import { Secret, Service } from '../../api/core.ts';
import { Cluster } from '../../api/kinds.ts';
import { ANNOTATION, clusterLabels, LABEL } from '../../api/labels.ts';
import { certificateSecretName, type Purpose, PURPOSES, secondsOf } from '../../api/tls.ts';
import { hasCertificate } from '../../engines/tls.ts';
import { serviceOf } from '../cluster/services.ts';
import { ownedObject } from '../component/metadata.ts';
import { servicesOf } from '../component/services.ts';
import type { Intent } from '../component/situation.ts';
import { timestamp } from '../conditions.ts';
import type { Context } from '../controller.ts';
import { isBuiltIn } from '../definitions/catalogue.ts';
import { contains } from '../digest.ts';
import { isOwnedBy, NameTaken, scopeOf, type Store } from '../store.ts';
import { authorityIn, ensureAuthority, renewed } from './authority.ts';
import { dataFor, type Holding, holdingIn, stampOf } from './holding.ts';
import { issuedOffer, renewalOf } from './issued.ts';
import { namesOf } from './names.ts';
import { providedOffer } from './provided.ts';
import { IssuerProblem, POLL_MS, referredSecret } from './secrets.ts';
import { expiryOf, secretFor } from './standing.ts';
import { type Offer, succeed } from './succession.ts';
import { holdingsOf, publishTrust } from './trust.ts';
import { FIELD, issuerOf, purposesOf } from './wanted.ts';

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;

export interface Upkeep {
  /** What the user has to put right. */
  readonly problem?: string;
  /** Whether a certificate waits for the Cluster's members to accept its CA. */
  readonly switching?: boolean;
  /** Whether the files have just changed, which the picture of the pods does not show yet. */
  readonly changed?: boolean;
  readonly notAfter?: number;
  readonly recheckMs?: number;
}

export async function ensureCertificates(context: Context, intent: Intent): Promise<Upkeep> {
  const { resolved, stored } = intent;
  const wanted = purposesOf(resolved.spec);
  for (const purpose of PURPOSES.filter((one) => !wanted.includes(one))) {
    const secret = secretFor(resolved, purpose, stored.secrets);
    if (!secret || stored.pods.some((pod) => hasCertificate(pod, purpose))) continue;
    await context.store.delete(Secret, secret);
    await publishTrust(context.store, resolved);
  }
  if (wanted.length === 0) return {};

  const all: Upkeep[] = [];
  for (const purpose of wanted) all.push(await ensureCertificate(context, intent, purpose));
  const problem = all.map((one) => one.problem).find(Boolean);
  if (problem) context.record(resolved.component, 'Warning', 'IssuerProblem', problem);
  await publishTrust(context.store, resolved);
  return {
    problem,
    changed: all.some(({ changed }) => changed),
    switching: all.some(({ switching }) => switching),
    notAfter: Math.min(...all.map(({ notAfter = Infinity }) => notAfter)),
    recheckMs: Math.min(...all.map(({ recheckMs = HOUR_MS }) => recheckMs)),
  };
}

async function ensureCertificate(context: Context, intent: Intent, purpose: Purpose): Promise<Upkeep> {
  const { store } = context;
  const { resolved, stored } = intent;
  const { secretRef, authorityRef } = issuerOf(resolved, purpose);
  const field = `spec.${FIELD[purpose].issuer}`;
  const secret = secretFor(resolved, purpose, stored.secrets);
  const held = holdingIn(secret);
  const reloads = resolved.engine.tls?.reloads;
  const now = Date.now();

  let offer: Offer;
  let problem: string | undefined;
  try {
    offer = await offerFor(context, intent, purpose, held, now);
  } catch (error) {
    if (!(error instanceof IssuerProblem)) throw error;
    problem = `${field}: ${error.message}`;
    if (!held) return { problem, recheckMs: POLL_MS };
    problem += `. The last good certificate stays, and ends at ${timestamp(held.leaf.notAfter)}`;
    offer = { leaf: held.leaf, roots: held.trust };
  }

  const behind = (one: Holding) =>
    stored.pods
      .filter((pod) => hasCertificate(pod, purpose))
      .filter(({ metadata }) => metadata.annotations?.[ANNOTATION.certificate[purpose]] !== stampOf(one, reloads));
  const holding = succeed(held, offer, {
    loaded: (one) => behind(one).length === 0,
    others: holdingsOf(store, resolved, purpose, resolved.name),
    now,
  });
  await write(store, intent, purpose, secret, holding);
  const { leaf } = holding;
  if (held && held.leaf.notAfter !== leaf.notAfter) {
    const message = `The ${purpose} certificate has been replaced by one that ends at ${timestamp(leaf.notAfter)}`;
    context.record(resolved.component, 'Normal', 'CertificateRenewed', message);
  }
  const { notAfter, warning } = expiryOf(holding, behind(holding), now);
  if (now > leaf.overdueAt)
    problem ??= `${field}: the certificate ends at ${timestamp(notAfter)}; renew the ${secretRef ? 'Secret' : 'CA'}`;
  const untilRenewal = Math.min(Math.max(renewalOf(leaf) - now, 1000), HOUR_MS);
  return {
    problem: problem ?? warning,
    changed: !held || stampOf(held, reloads) !== stampOf(holding, reloads),
    switching: holding.next !== undefined,
    notAfter,
    recheckMs: secretRef || problem ? POLL_MS : Math.min(untilRenewal, authorityRef ? MINUTE_MS : HOUR_MS),
  };
}

async function offerFor(context: Context, intent: Intent, purpose: Purpose, held: Holding | undefined, now: number) {
  const { store, clusterDomain } = context;
  const { resolved, group } = intent;
  const { namespace, definition, engine } = resolved;
  const { secretRef, authorityRef, lifetime = '365d' } = issuerOf(resolved, purpose);
  if (secretRef) {
    const secret = await referredSecret(store, namespace, secretRef, ANNOTATION.sharedWith);
    const hosts = engine.tls?.checksHosts ? group.members.map(({ host }) => host) : [];
    return providedOffer(secret, secretRef, { mutual: isBuiltIn(definition), hosts }, now);
  }
  const secret = await (authorityRef
    ? referredSecret(store, namespace, authorityRef, ANNOTATION.signsFor)
    : clusterAuthority(store, intent));
  const names = namesOf({
    namespace,
    members: group.members,
    services: servicesFor(store, intent),
    clusterDomain,
    podAddresses: engine.tls?.namesPodAddresses,
    qualifiedOnly: secret.metadata.annotations?.[ANNOTATION.signsFor] !== undefined,
  });
  // Not every server that an addon runs can read an EC key.
  const keyType = isBuiltIn(definition) ? 'ec' : 'rsa';
  const request = { subject: resolved.name, ...names, seconds: secondsOf(lifetime), keyType } as const;
  return issuedOffer(authorityIn(await renewed(store, secret, now), now), request, held?.next ?? held?.leaf, now);
}

/** It has no owner, so that clients can go on trusting a Cluster that is made again on kept volumes. */
async function clusterAuthority(store: Store, { resolved: { namespace, cluster } }: Intent): Promise<Secret> {
  const ref = { namespace, name: `${cluster}-ca-key` };
  const secret = await ensureAuthority(store, ref, { labels: clusterLabels(cluster) });
  if (secret.metadata.labels?.[LABEL.cluster] !== cluster) throw new NameTaken(secret);
  return secret;
}

/** The wanted ones count before they exist, so that the first certificate has their names. */
function servicesFor(store: Store, { resolved, stored, record }: Intent): Service[] {
  const { namespace, cluster: name, component } = resolved;
  const cluster = store.get(Cluster, { namespace, name });
  const shared = [
    ...(cluster?.spec.services?.map((entry) => serviceOf(cluster, entry)) ?? []),
    ...store.within(Service, scopeOf(namespace, name)),
  ];
  const selectsIt = ({ spec }: Service) =>
    [LABEL.component, LABEL.sharding].every((key) =>
      [undefined, component.metadata.labels?.[key]].includes(spec?.selector?.[key]),
    );
  return [...servicesOf(resolved, record.members), ...stored.services, ...shared.filter(selectsIt)];
}

/** Each write names the version that it replaces, so a cache that is behind never takes a change back. */
async function write(store: Store, { resolved }: Intent, purpose: Purpose, secret: Secret | undefined, held: Holding) {
  const head = ownedObject(Secret, resolved, certificateSecretName(resolved.name, purpose));
  const data = dataFor(held);
  if (secret && contains(secret.data, data) && isOwnedBy(secret, resolved.component)) return;
  const metadata = {
    resourceVersion: secret?.metadata.resourceVersion,
    ownerReferences: head.metadata.ownerReferences,
  };
  await (secret ? store.patch(Secret, secret, { metadata, data }) : store.create(Secret, { ...head, data }));
}
