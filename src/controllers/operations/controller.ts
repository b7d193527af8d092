// The OpsRequest controller. It takes all the requests for one Cluster together, so no two can both think it their turn.
import { Claim, Pod, Service } from '../../api/core.ts';
import { keyOf, type Kind, type KubeObject, type Ref, refOf } from '../../api/kind.ts';
import {
  Backup,
  BackupPolicy,
  Cluster,
  Component,
  ComponentParameter,
  OpsDefinition,
  OpsRequest,
} from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import type { OpsRequestStatus } from '../../api/operations.ts';
import { messageOf, summarise } from '../../api/problems.ts';
import { isApiError } from '../../kube/errors.ts';
import { existingOf } from '../cluster/controller.ts';
import { labelledFor, ownedFor } from '../component/stored.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import { isOwnedBy, ownedBy, scopeOf, type Store } from '../store.ts';
import { withEdits, type Write } from './edits.ts';
import { nextStep } from './machine.ts';
import type { Scene } from './operation.ts';
import { operationOf } from './operations.ts';
import { valueAt } from './paths.ts';
import { byCreation, dependenciesOf } from './queue.ts';
import { ended, hasEnded, isUnderWay, statusWith } from './status.ts';
import type { Step } from './step.ts';
import { wishesOn } from './wishes.ts';

const clusterKeyOf = ({ metadata, spec }: OpsRequest): string =>
  keyOf({ namespace: metadata.namespace, name: spec.clusterName });

export function watchRequests(store: Store): void {
  store.watch(OpsDefinition);
  store.watch(OpsRequest, {
    indexes: {
      cluster: (request) => [clusterKeyOf(request)],
      unfinished: (request) => (hasEnded(request) ? [] : [clusterKeyOf(request)]),
      dependency: (request) => dependenciesOf(request).map((name) => keyOf({ ...request.metadata, name })),
    },
  });
}

export const operationController: ControllerFactory = (context, enqueue) => {
  subscribe(context.store, enqueue);
  return { name: 'operation', reconcile: (key) => reconcile(context, key) };
};

function subscribe(store: Store, enqueue: (key: string) => void): void {
  const requests = store.cache(OpsRequest);
  requests.onChange((current, previous) => {
    const request = current ?? previous;
    if (!request) return;
    if (previous && previous.metadata.uid !== current?.metadata.uid) operationOf(previous)?.forget?.(previous);
    for (const concerned of [request, ...requests.byIndex('dependency', keyOf(request.metadata))])
      enqueue(clusterKeyOf(concerned));
    for (const name of dependenciesOf(request)) {
      const dependency = store.get(OpsRequest, { namespace: request.metadata.namespace, name });
      if (dependency) enqueue(clusterKeyOf(dependency));
    }
  });
  for (const kind of [Cluster, Component, ComponentParameter, Pod, Claim, Service, Backup] as Kind[]) {
    store.cache(kind).onChange((current, previous) => {
      const { namespace, name = '', labels } = (current ?? previous)?.metadata ?? {};
      // A ComponentParameter that the user made has no labels, but it has its Component's name.
      const held = kind === ComponentParameter ? store.get(Component, { namespace, name })?.metadata.labels : labels;
      const key = keyOf({ namespace, name: kind === Cluster ? name : (held?.[LABEL.cluster] ?? '') });
      const hasWish = kind === Component && current && wishesOn(current as Component).length > 0;
      if (hasWish || requests.byIndex('unfinished', key).length > 0) enqueue(key);
    });
  }
}

async function reconcile(context: Context, key: string): Promise<Outcome> {
  const { store } = context;
  // Those under way go first, so that a place that one of them frees goes to the request that has waited longest.
  const stageOf = (request: OpsRequest) => (isUnderWay(request) ? 0 : hasEnded(request) ? 2 : 1);
  const requests = store
    .cache(OpsRequest)
    .byIndex('cluster', key)
    .toSorted((a, b) => stageOf(a) - stageOf(b) || byCreation(a, b));

  const errors: unknown[] = [];
  let wakeAt = Infinity;
  for (const request of requests) {
    // A conflict is settled by the retry, and must not cost a request its turn.
    if (stageOf(request) === 1 && errors.some((error) => isApiError(error, 409))) continue;
    const step = await attend(context, request).catch((error: unknown) => void errors.push(error));
    wakeAt = Math.min(wakeAt, step?.wakeAt ?? Infinity);
  }
  const isOver = (uid: string) =>
    !store
      .cache(OpsRequest)
      .byIndex('unfinished', key)
      .some(({ metadata }) => metadata.uid === uid);
  await withdraw(store, refOf(key), isOver);
  if (errors.length > 0) throw errors[0];
  return { requeueAfterMs: wakeAt === Infinity ? undefined : wakeAt - Date.now() };
}

async function attend(context: Context, listed: OpsRequest): Promise<Step> {
  const { store } = context;
  const key = clusterKeyOf(listed);
  const requestNamed = (name: string) => store.get(OpsRequest, { namespace: listed.metadata.namespace, name });
  try {
    const request = await adopt(store, listed);
    const now = Date.now();
    const scene = hasEnded(request) ? undefined : sceneOf(context, request, now);
    const siblings = hasEnded(request) ? [] : store.cache(OpsRequest).byIndex('unfinished', key);
    const dependents = store.cache(OpsRequest).byIndex('dependency', keyOf(request.metadata));
    const planned = nextStep({ request, siblings, dependents, requestNamed }, scene, now);
    const step = planned.founds
      ? await found(context, request, now)
      : await carriedOn(context, scene, await confirmed(context, scene, planned));
    if (hasEnded(request)) await operationOf(request)?.callOff?.(context, request);

    for (const write of step.writes ?? []) await carryOut(store, write);
    const isOwn = (uid: string) => uid === request.metadata.uid;
    if (step.status?.completionTimestamp) await withdraw(store, refOf(key), isOwn);
    else if (step.withdraws?.length) await withdraw(store, refOf(key), isOwn, new Set(step.withdraws));
    if (step.status) await report(context, request, step.status);
    if (step.expired) await store.delete(OpsRequest, request);
    return step;
  } catch (error) {
    // Asking again would be refused again.
    if (!isApiError(error, 400, 403, 413, 422) || hasEnded(listed)) throw error;
    await report(context, listed, ended('Failed', `The API server refused: ${error.message}`, Date.now()));
    return {};
  }
}

/** Ties a new request to its Cluster, so that it is listed and deleted with it. */
async function adopt(store: Store, request: OpsRequest): Promise<OpsRequest> {
  const cluster = store.get(Cluster, refOf(clusterKeyOf(request)));
  if (!cluster || hasEnded(request) || isUnderWay(request) || isOwnedBy(request, cluster)) return request;
  const { ownerReferences = [], resourceVersion } = request.metadata;
  const [owner] = ownedBy(cluster) ?? [];
  return store.patch(OpsRequest, request, {
    metadata: {
      resourceVersion,
      labels: { [LABEL.cluster]: cluster.metadata.name, [LABEL.operationType]: request.spec.type },
      ownerReferences: [...ownerReferences, { ...owner, controller: undefined }],
    },
  });
}

function sceneOf({ store, catalogue }: Context, request: OpsRequest, now: number): Scene | undefined {
  const cluster = store.get(Cluster, refOf(clusterKeyOf(request)));
  if (!cluster) return undefined;
  return {
    request,
    cluster,
    now,
    catalogue: catalogue(),
    opsDefinition: store.get(OpsDefinition, { name: request.spec.custom?.opsDefinitionName ?? '' }),
    components: existingOf(store, cluster).components,
    podsOf: (component) => ownedFor(store, Pod, component),
    claimsOf: (component) => labelledFor(store, Claim, component),
    overridesOf: (component) => store.get(ComponentParameter, component.metadata),
    serviceNamed: (name) => store.get(Service, { namespace: cluster.metadata.namespace, name }),
    backupNamed: (name) => store.get(Backup, { namespace: cluster.metadata.namespace, name }),
    backupPolicies: () => store.cache(BackupPolicy).byIndex('cluster', keyOf(cluster.metadata)),
  };
}

/** A step that would start a request becomes its failure, if the API server knows of a problem. */
async function confirmed({ store }: Context, scene: Scene | undefined, step: Step): Promise<Step> {
  const edits = step.status?.edits;
  if (!scene || !edits) return step;
  const problems = await operationOf(scene.request)
    ?.confirm?.(scene, edits, store.client)
    .catch((error: unknown) => [`It could not be checked: ${messageOf(error)}`]);
  return problems?.length ? { status: ended('Failed', summarise(problems), scene.now) } : step;
}

/** The new Cluster's arrival brings the request back. */
async function found(context: Context, request: OpsRequest, now: number): Promise<Step> {
  const cluster = operationOf(request)?.found?.(context, request);
  if (cluster?.ok === false) return { status: ended('Failed', summarise(cluster.problems), now) };
  if (cluster) await context.store.create(Cluster, cluster.value);
  return {};
}

async function carriedOn(context: Context, scene: Scene | undefined, step: Step): Promise<Step> {
  if (scene?.request.status?.phase !== 'Running' || step.status?.completionTimestamp) return step;
  const own = await operationOf(scene.request)?.carryOn?.(context, scene);
  return own
    ? {
        ...step,
        status: { ...step.status, ...own.status },
        wakeAt: Math.min(step.wakeAt ?? Infinity, own.wakeAt ?? Infinity),
      }
    : step;
}

const EDITED: readonly Kind[] = [Cluster, Component, ComponentParameter];

/** The resourceVersion makes sure that the lists and maps which are sent whole differ only by the edits. */
async function carryOut(store: Store, { object, edits }: Write): Promise<void> {
  const kind = EDITED.find((candidate) => candidate.kind === object.kind) ?? Cluster;
  const edited = withEdits(object, edits);
  const fields = new Set(edits.map(({ path }) => path.slice(0, 2).join('/')));
  const operations = [
    { op: 'replace', path: '/metadata/resourceVersion', value: object.metadata.resourceVersion },
    ...[...fields].map((field) => {
      const value = valueAt(edited, field.split('/'));
      return { op: value === undefined ? 'remove' : 'add', path: `/${field}`, value };
    }),
  ];
  const written = await store.client.patch<KubeObject>(kind, object.metadata, operations, { type: 'json' });
  store.cache<KubeObject>(kind).remember(written);
}

/** Takes the wishes of some requests off a Cluster's Components: all of them, unless `only` names some. */
async function withdraw(
  store: Store,
  cluster: Ref,
  isDone: (uid: string) => boolean,
  only?: ReadonlySet<string>,
): Promise<void> {
  for (const component of store.cache(Component).byIndex('cluster', scopeOf(cluster.namespace, cluster.name))) {
    if (only && !only.has(component.metadata.name)) continue;
    const stale = wishesOn(component).filter(({ request }) => isDone(request));
    const annotations = Object.fromEntries(stale.map(({ annotation }) => [annotation, null]));
    if (stale.length > 0) await store.patch(Component, component, { metadata: { annotations } });
  }
}

async function report({ store, record }: Context, request: OpsRequest, changes: OpsRequestStatus): Promise<void> {
  const status = statusWith(request, changes);
  await store.setStatus(OpsRequest, request, status);
  const { phase = 'Pending', message = '' } = status;
  if (phase !== request.status?.phase)
    record(request, phase === 'Failed' || phase === 'Aborted' ? 'Warning' : 'Normal', phase, message);
}
