// The Component controller: keeps one group of members as its spec says, one safe step at a time.
import { componentSchema } from '../../api/component.ts';
import {
  Claim,
  ConfigMap,
  DisruptionBudget,
  Pod,
  Role,
  RoleBinding,
  Secret,
  Service,
  ServiceAccount,
} from '../../api/core.ts';
import { keyOf, type Kind, type Ref, refOf } from '../../api/kind.ts';
import { Component, ComponentParameter } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { type Checked, checkSpec, invalid, messageOf, summarise } from '../../api/problems.ts';
import { canGoUnsaid } from '../backlog.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { onDefinitionChange } from '../definitions/controller.ts';
import { same } from '../digest.ts';
import { failuresOf, isRace } from '../store.ts';
import { ensureCertificates, type Upkeep } from '../tls/ensure.ts';
import { followTrust } from '../tls/trust.ts';
import { ensureAccounts } from './accounts.ts';
import { start } from './act.ts';
import { apply } from './apply.ts';
import { decide } from './decide.ts';
import { isEnding } from './ending.ts';
import { finalize } from './finalize.ts';
import { ensureAccess } from './inputs/access.ts';
import { allotHostPorts } from './inputs/host-network.ts';
import { Unread } from './inputs/outsiders.ts';
import { Supplier } from './inputs/supplier.ts';
import { dropUnmanagedParameters } from './inputs/unmanaged.ts';
import type { Monitor } from './monitor.ts';
import { ensureOverrides } from './overrides.ts';
import { judgeParameters } from './parameter-trial.ts';
import { peersOf, siblingsOf } from './peers.ts';
import { UnreadableRecord, writeRecord } from './record.ts';
import { resolveComponent, type Resolved } from './resolve.ts';
import { intentOf, type Situation, situationOf } from './situation.ts';
import { haltedStatus, parameterStatusOf, statusOf } from './status.ts';
import { storedFor } from './stored.ts';

/** Some of a status depends on how long a pod has been failing, which no event announces. */
const UNSETTLED_RECHECK_MS = 5000;

export const componentController: ControllerFactory = (context, enqueue) => {
  const { store, monitors } = context;
  subscribe(context, enqueue);
  const supplier = new Supplier(context, enqueue);
  return {
    name: 'component',
    groupOf: (key) => `${refOf(key).namespace}/${store.get(Component, refOf(key))?.metadata.labels?.[LABEL.cluster]}`,
    stop() {
      monitors.closeAll();
      supplier.close();
    },
    async reconcile(key) {
      const component = store.get(Component, refOf(key));
      if (!component || (component.metadata.deletionTimestamp && !isEnding(context, component))) {
        monitors.close(refOf(key));
        return component && finalize(store, component);
      }
      const resolved = validate(component, context.catalogue());
      if (!resolved.ok) return halt(context, component, summarise(resolved.problems));
      try {
        if (await allotHostPorts(store, resolved.value)) return undefined;
        return await reconcile(
          context,
          supplier.supply(resolved.value),
          monitors.open(component.metadata, resolved.value.engine),
        );
      } catch (error) {
        if (error instanceof Unread) return undefined;
        if (!(error instanceof UnreadableRecord)) throw error;
        return halt(context, component, error.message);
      }
    },
  };
};

function subscribe(context: Context, enqueue: (key: string) => void): void {
  const { store, monitors } = context;
  // A driver may act on what the Cluster's other components say, so their news is its news too.
  const enqueueWithSiblings = (ref: Ref, component = store.get(Component, ref)) => {
    enqueue(keyOf(ref));
    for (const { metadata } of component ? siblingsOf(context, component) : []) enqueue(keyOf(metadata));
  };
  monitors.onNews(enqueueWithSiblings);
  followTrust(store, enqueue);
  store.cache(Component).onTouch((component) => enqueueWithSiblings(component.metadata, component));
  store.cache(ComponentParameter).onTouch(({ metadata }) => enqueue(keyOf(metadata)));
  for (const kind of [
    Pod,
    Claim,
    Service,
    Secret,
    ConfigMap,
    DisruptionBudget,
    ServiceAccount,
    Role,
    RoleBinding,
  ] as Kind[]) {
    store.cache(kind).onTouch(({ metadata: { namespace, labels = {} } }) => {
      if (labels[LABEL.component])
        enqueue(keyOf({ namespace, name: `${labels[LABEL.cluster]}-${labels[LABEL.component]}` }));
    });
  }
  onDefinitionChange(store, () =>
    store
      .cache(Component)
      .list()
      .forEach(({ metadata }) => enqueue(keyOf(metadata))),
  );
}

function validate(component: Component, catalogue: Catalogue): Checked<Resolved> {
  const parsed = checkSpec(componentSchema, component);
  if (!parsed.ok) return parsed;
  const resolved = resolveComponent(component, catalogue);
  return resolved.ok ? resolved : invalid(...resolved.problems.map((problem) => `spec.${problem}`));
}

async function halt({ store, record }: Context, component: Component, problem: string): Promise<void> {
  record(component, 'Warning', 'Invalid', problem);
  await store.setStatus(Component, component, haltedStatus(component, 'Failed', problem));
}

async function reconcile(context: Context, resolved: Resolved, monitor: Monitor): Promise<Outcome> {
  const { store } = context;
  const { component } = resolved;
  const errors = await failuresOf(
    ensureAccounts(store, resolved),
    ensureOverrides(store, resolved),
    ensureAccess(store, resolved),
  );
  await dropUnmanagedParameters(context, resolved);

  const situation = observe(context, resolved, monitor);
  let upkeep: Upkeep = {};
  errors.push(...(await failuresOf(ensureCertificates(context, situation).then((found) => (upkeep = found)))));
  monitor.reloader.follow(store, situation);
  const unrecorded = await failuresOf(writeRecord(store, resolved, situation.record));
  const recorded = unrecorded.length === 0;
  errors.push(...(recorded ? await apply(store, situation, monitor.stepper.reason === 'Switchover') : unrecorded));

  const decision = decide(situation);
  if (recorded && situation.informed) start(context, monitor, situation, decision);

  // A conflict is settled by the retry. Until the members have answered, a status would only say that they have not.
  const refusal = errors.find((error) => !isRace(error));
  const error = refusal
    ? messageOf(refusal)
    : resolved.halt?.isWait === false
      ? resolved.halt.message
      : 'message' in decision
        ? monitor.stepper.troubleWith(decision.message)
        : undefined;
  const progress = {
    decision,
    error: error ?? monitor.reloader.trouble,
    upkeep,
    silenceOf: (member: string) => monitor.silenceOf(member),
  };
  const status = statusOf(situation, progress);
  const news = { phase: status.phase, mayBeRefused: progress.error !== undefined };
  if (situation.informed && !canGoUnsaid(context, component, news)) {
    const { overrides } = situation.stored;
    if (error) context.record(component, 'Warning', 'Blocked', error);
    await store.setStatus(Component, component, status);
    if (overrides) await store.setStatus(ComponentParameter, overrides, parameterStatusOf(situation, progress));
  }
  if (errors.length > 0) throw errors[0];
  return {
    requeueAfterMs:
      decision.kind === 'done' && (status.phase === 'Running' || status.phase === 'Stopped')
        ? upkeep.recheckMs
        : Math.min(UNSETTLED_RECHECK_MS, upkeep.recheckMs ?? Infinity),
  };
}

/** What is seen can change the record, and the record what is wanted, so the picture is then drawn again. */
function observe(context: Context, resolved: Resolved, monitor: Monitor): Situation {
  const stored = storedFor(context.store, resolved.component);
  const peers = peersOf(context, resolved.component);
  const draw = (record = stored.record) => {
    const intent = intentOf(resolved, { ...stored, record }, context.clusterDomain, peers);
    monitor.track(intent.group);
    return situationOf(intent, monitor, Date.now());
  };
  const first = draw();
  if (!first.informed) return first;
  const { driver, group, reports, view, record } = first;
  const judged = judgeParameters(first, {
    applied: driver.converge(group, reports).kind === 'done',
    refusal: monitor.refusal,
  });
  // A refusal is acted on once. The same values get a new trial if they are asked for again.
  if (judged.rejected) monitor.refusal = undefined;
  const learned = {
    ...judged,
    founding: view.available ? undefined : record.founding,
    memory: view.memory ?? record.memory,
  };
  return same(learned, record) ? first : draw(learned);
}
