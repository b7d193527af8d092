// The Component controller: keeps one group of members as its spec says, one safe step at a time.
import { componentSchema } from '../../api/component.ts';
import { Claim, ConfigMap, DisruptionBudget, Pod, Secret, Service } from '../../api/core.ts';
import { keyOf, type Kind, refOf } from '../../api/kind.ts';
import { Component, ComponentParameter } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { check, type Checked, invalid, messageOf, summarise } from '../../api/problems.ts';
import { isApiError } from '../../kube/errors.ts';
import type { Context, ControllerFactory, Outcome } from '../controller.ts';
import type { Catalogue } from '../definitions/catalogue.ts';
import { onDefinitionChange } from '../definitions/controller.ts';
import { same } from '../digest.ts';
import { ensureAccounts } from './accounts.ts';
import { start } from './act.ts';
import { apply } from './apply.ts';
import { decide } from './decide.ts';
import { finalize } from './finalize.ts';
import { Monitor } from './monitor.ts';
import { judgeParameters } from './parameter-trial.ts';
import { UnreadableRecord, writeRecord } from './record.ts';
import { resolveComponent, type Resolved } from './resolve.ts';
import { intentOf, type Situation, situationOf } from './situation.ts';
import { haltedStatus, parameterStatusOf, statusOf } from './status.ts';
import { storedFor } from './stored.ts';

/** Some of a status depends on how long a pod has been failing, which no event announces. */
const UNSETTLED_RECHECK_MS = 5000;

export const componentController: ControllerFactory = (context, enqueue) => {
  const { store } = context;
  const monitors = new Map<string, Monitor>();
  subscribe(context, enqueue);

  function dropMonitor(key: string): void {
    monitors.get(key)?.close();
    monitors.delete(key);
  }

  function monitorOf(key: string, { engine }: Resolved): Monitor {
    if (monitors.get(key)?.engine !== engine) dropMonitor(key);
    const monitor = monitors.get(key) ?? new Monitor(engine, context.dial, () => enqueue(key));
    monitors.set(key, monitor);
    return monitor;
  }

  return {
    name: 'component',
    groupOf: (key) => `${refOf(key).namespace}/${store.get(Component, refOf(key))?.metadata.labels?.[LABEL.cluster]}`,
    stop: () => [...monitors.keys()].forEach(dropMonitor),
    async reconcile(key) {
      const component = store.get(Component, refOf(key));
      if (!component || component.metadata.deletionTimestamp) {
        dropMonitor(key);
        return component && finalize(store, component);
      }
      const resolved = validate(component, context.catalogue());
      if (!resolved.ok) return halt(context, component, summarise(resolved.problems));
      try {
        return await reconcile(context, resolved.value, monitorOf(key, resolved.value));
      } catch (error) {
        if (!(error instanceof UnreadableRecord)) throw error;
        return halt(context, component, error.message);
      }
    },
  };
};

function subscribe({ store }: Context, enqueue: (key: string) => void): void {
  for (const kind of [Component, ComponentParameter] as Kind[]) {
    store
      .cache(kind)
      .onChange((current, previous) =>
        [current ?? previous].forEach((object) => object && enqueue(keyOf(object.metadata))),
      );
  }
  for (const kind of [Pod, Claim, Service, Secret, ConfigMap, DisruptionBudget] as Kind[]) {
    store.cache(kind).onChange((current, previous) => {
      const { namespace, labels = {} } = (current ?? previous)?.metadata ?? {};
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
  const parsed = check(componentSchema, { ...component, status: undefined });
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
  const errors: unknown[] = [];
  await ensureAccounts(store, resolved).catch((error: unknown) => errors.push(error));

  const situation = observe(context, resolved, monitor);
  const recorded = await writeRecord(store, resolved, situation.record).then(
    () => true,
    (error: unknown) => !errors.push(error),
  );
  if (recorded) errors.push(...(await apply(store, situation)));

  const decision = decide(situation);
  if (recorded && situation.informed) start(context, monitor, situation, decision);

  // A conflict is settled by the retry. Until the members have answered, a status would only say that they have not.
  const refusal = errors.find(
    (error) => !isApiError(error, 404) && !(isApiError(error, 409) && error.reason === 'Conflict'),
  );
  const failed =
    'message' in decision && monitor.failure?.step === decision.message && monitor.failure.count > 2
      ? monitor.failure
      : undefined;
  const error = refusal ? messageOf(refusal) : failed && `${failed.step} failed: ${failed.message}`;
  const progress = { decision, error, silenceOf: (member: string) => monitor.silenceOf(member) };
  const status = statusOf(situation, progress);
  if (situation.informed) {
    const { overrides } = situation.stored;
    if (error) context.record(component, 'Warning', 'Blocked', error);
    await store.setStatus(Component, component, status);
    if (overrides) await store.setStatus(ComponentParameter, overrides, parameterStatusOf(situation, progress));
  }
  if (errors.length > 0) throw errors[0];
  return {
    requeueAfterMs: status.phase === 'Running' || status.phase === 'Stopped' ? undefined : UNSETTLED_RECHECK_MS,
  };
}

/** What is seen can change the record, and the record what is wanted, so the picture is then drawn again. */
function observe({ store, clusterDomain }: Context, resolved: Resolved, monitor: Monitor): Situation {
  const stored = storedFor(store, resolved.component);
  const draw = (record = stored.record) => {
    const intent = intentOf(resolved, { ...stored, record }, clusterDomain);
    monitor.track(intent.group);
    return situationOf(intent, monitor, Date.now());
  };
  const first = draw();
  if (!first.informed) return first;
  const learned = { ...judgeParameters(first), founding: first.view.available ? undefined : first.record.founding };
  return same(learned, first.record) ? first : draw(learned);
}
