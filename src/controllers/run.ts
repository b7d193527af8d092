// Starts the caches and the controllers, and stops them again.
import { once } from 'node:events';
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
} from '../api/core.ts';
import type { Kind, KubeObject } from '../api/kind.ts';
import { Cluster, Component, ComponentParameter, ServiceDescriptor } from '../api/kinds.ts';
import { LABEL, MANAGED } from '../api/labels.ts';
import { messageOf } from '../api/problems.ts';
import type { Client } from '../kube/client.ts';
import { isApiError } from '../kube/errors.ts';
import { createRecorder } from '../kube/events.ts';
import type { Logger } from '../kube/log.ts';
import { podAccessOf } from '../kube/pod-access.ts';
import { WorkQueue } from '../kube/queue.ts';
import { BACKUP_CONTROLLERS, watchBackups } from './backup/controllers.ts';
import { clusterController } from './cluster/controller.ts';
import { componentController } from './component/controller.ts';
import { Monitors } from './component/monitors.ts';
import { shardingOf } from './component/overrides.ts';
import { trimPod } from './component/pod.ts';
import type { Context, ControllerFactory } from './controller.ts';
import { definitionController, watchDefinitions } from './definitions/controller.ts';
import { descriptorController } from './definitions/descriptors.ts';
import { operationController, watchRequests } from './operations/controller.ts';
import { opsDefinitionController } from './operations/custom/definition.ts';
import { stackableControllers } from './stackable/serve.ts';
import { scopeOf, Store } from './store.ts';

const CONTROLLERS: readonly ControllerFactory[] = [
  definitionController,
  descriptorController,
  clusterController,
  componentController,
  operationController,
  opsDefinitionController,
  ...BACKUP_CONTROLLERS,
];
const WORKERS = 16;

export interface RunOptions {
  readonly client: Client;
  readonly log: Logger;
  /** All namespaces if absent or empty. */
  readonly namespaces?: readonly string[];
  readonly clusterDomain: string;
  readonly signal: AbortSignal;
}

/** Resolves once the signal has aborted and the reconciles under way have ended. */
export async function runControllers({ client, log, namespaces, clusterDomain, signal }: RunOptions): Promise<void> {
  const store = new Store(client, {
    namespaces,
    onError: (error) => log.warn({ error: messageOf(error) }, 'a watch failed'),
  });
  store.watch(Cluster);
  store.watch(ServiceDescriptor);
  const indexes = {
    cluster: ({ metadata }: KubeObject) => [scopeOf(metadata.namespace, metadata.labels?.[LABEL.cluster])],
  };
  store.watch(Component, { indexes });
  store.watch(Claim, { labelSelector: MANAGED, indexes });
  store.watch(ComponentParameter, { indexes: { sharding: shardingOf } });
  watchRequests(store);
  watchBackups(store);
  store.watch(Pod, { labelSelector: MANAGED, trim: trimPod });
  for (const kind of [Service, Secret, ConfigMap, DisruptionBudget, ServiceAccount, Role, RoleBinding] as Kind[])
    store.watch(kind, { labelSelector: MANAGED });
  const catalogue = watchDefinitions(store);
  const optional = await stackableControllers(store, log);

  const access = podAccessOf(client);
  const context: Context = {
    store,
    log,
    clusterDomain,
    catalogue,
    ...access,
    monitors: new Monitors(access),
    isBehind: () => running.some(({ queue }) => queue.waiting > WORKERS),
    record: createRecorder(client, log).record,
  };
  const running = [...CONTROLLERS, ...optional].map((create) => withQueue(context, create));
  try {
    await store.start(signal);
    log.info('the caches are full; reconciling');
    for (const { queue } of running) queue.start();
    if (!signal.aborted) await once(signal, 'abort');
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    await Promise.all(running.map(({ queue }) => queue.stop()));
    for (const { controller } of running) controller.stop?.();
  }
}

function withQueue(context: Context, create: ControllerFactory) {
  const early: string[] = [];
  let enqueue = (key: string): void => void early.push(key);
  const controller = create(context, (key) => enqueue(key));
  const queue = new WorkQueue({
    name: controller.name,
    workers: WORKERS,
    handle: (key) => controller.reconcile(key),
    groupOf: (key) => controller.groupOf?.(key) ?? key,
    onError(key, error) {
      // A conflict only means that the cache was a moment behind.
      const level = isApiError(error, 404, 409) ? 'debug' : 'warn';
      context.log[level](
        { controller: controller.name, key, error: messageOf(error) },
        'a reconcile failed and will be retried',
      );
    },
  });
  enqueue = (key) => queue.add(key);
  early.forEach(enqueue);
  return { controller, queue };
}
