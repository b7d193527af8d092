// Builds the pod in which one attempt at a workload action runs.
import { ConfigMap, type EnvVar, Pod, Secret } from '../../../api/core.ts';
import type { Component, OpsDefinition } from '../../../api/kinds.ts';
import { LABEL, labelValueOf } from '../../../api/labels.ts';
import type { CustomAction, CustomEntry, Extractor } from '../../../api/ops-definition.ts';
import type { Client } from '../../../kube/client.ts';
import { slugOf } from '../../component/accounts.ts';
import { mergeByName } from '../../component/resolve.ts';
import { ownedBy } from '../../store.ts';
import type { Scene } from '../operation.ts';
import { valueAt } from '../paths.ts';
import { definitionOf } from '../progress.ts';
import { infoFor, parametersOf } from './check.ts';

/** One action, for one member if it has an extractor. */
export interface Task {
  readonly scene: Scene;
  readonly definition: OpsDefinition;
  readonly entry: CustomEntry;
  readonly action: CustomAction;
  readonly extractor?: Extractor;
  readonly component: Component;
  readonly member?: Pod;
}

/** The label of a pod that mounts a member's volumes. */
export const BORROWER = 'keelson.dev/borrows-volumes';

/** Trying again would not help. */
export class Unrunnable extends Error {}

/** The kubelet would otherwise put a variable's value, such as a password, in place of `$(NAME)`. */
const literal = (name: string, value = ''): EnvVar => ({ name, value: value.replaceAll('$', '$$$$') });

export function contextOf({ scene, definition, component }: Task): EnvVar[] {
  const { name, namespace, labels } = component.metadata;
  const { accountName, serviceName } = infoFor(definition, component) ?? {};
  const service = definitionOf(scene, component)?.services?.find((candidate) => candidate.name === serviceName);
  const ports = (service?.spec?.ports ?? []).map(
    (port) => [`KB_COMP_SVC_PORT_${port.name?.replaceAll('-', '_').toUpperCase()}`, String(port.port)] as const,
  );
  const plain = Object.entries({
    KB_OPS_NAME: scene.request.metadata.name,
    KB_OPS_NAMESPACE: namespace,
    KB_CLUSTER_NAME: scene.cluster.metadata.name,
    KB_COMP_NAME: labels?.[LABEL.component],
    KB_CLUSTER_COMP_NAME: name,
    KB_COMP_REPLICAS: String(component.spec.replicas ?? 1),
    KB_COMP_SERVICE_VERSION: component.spec.serviceVersion,
    KB_COMP_HEADLESS_SVC_NAME: `${name}-headless`,
    KB_COMP_SVC_NAME: service && (service.serviceName ? `${name}-${service.serviceName}` : name),
    KB_ACCOUNT_USERNAME: accountName,
    ...Object.fromEntries(ports),
  }).flatMap(([variable, value]) => (value === undefined ? [] : [{ name: variable, value }]));
  const secretKeyRef = accountName && { name: `${name}-account-${slugOf(accountName)}`, key: 'password' };
  return secretKeyRef ? [...plain, { name: 'KB_ACCOUNT_PASSWORD', valueFrom: { secretKeyRef } }] : plain;
}

export async function workloadPodOf(client: Client, task: Task, name: string): Promise<Pod> {
  const { scene, definition, entry, action, extractor, component } = task;
  const { request } = scene;
  const spec = action.workload?.podSpec ?? { containers: [] };
  // The cache keeps too little of a pod.
  const member = task.member && (await client.get(Pod, task.member.metadata));
  if (task.member && !member) throw new Error(`${task.member.metadata.name} is gone`);
  const extracted = member
    ? await Promise.all((extractor?.env ?? []).map((variable) => extract(client, member, variable)))
    : [];
  const parameters = parametersOf(definition, entry, action).map(({ name, value, valueFrom }) =>
    valueFrom ? { name, valueFrom } : literal(name, value),
  );
  const mounts = extractor?.volumeMounts ?? [];
  const images = infoFor(definition, component)?.imageMappings?.find(({ serviceVersions }) =>
    serviceVersions.includes(component.spec.serviceVersion ?? ''),
  )?.images;
  const serviceAccountName =
    request.spec.custom?.serviceAccountName ??
    spec.serviceAccountName ??
    member?.spec?.serviceAccountName ??
    component.spec.serviceAccountName;
  // Without the Cluster's label, which its Services select by.
  const labels = {
    [LABEL.managedBy]: 'kubeblocks',
    [LABEL.operationName]: labelValueOf(request.metadata.name),
    ...(mounts.length > 0 && { [BORROWER]: 'true' }),
  };
  return {
    apiVersion: Pod.apiVersion,
    kind: Pod.kind,
    metadata: { name, namespace: request.metadata.namespace, labels, ownerReferences: ownedBy(request) },
    spec: {
      automountServiceAccountToken: serviceAccountName !== undefined && serviceAccountName !== 'default',
      tolerations: component.spec.schedulingPolicy?.tolerations,
      ...spec,
      serviceAccountName,
      restartPolicy: 'Never',
      nodeName: mounts.length > 0 ? member?.spec?.nodeName : spec.nodeName,
      volumes: mergeByName(
        spec.volumes,
        member?.spec?.volumes?.filter((volume) => mounts.some((mount) => mount.name === volume.name)),
      ),
      containers: spec.containers.map((container) => ({
        terminationMessagePolicy: 'FallbackToLogsOnError',
        ...container,
        image: images?.[container.name] ?? container.image,
        env: mergeByName(contextOf(task), extracted.flat(), parameters, container.env),
        volumeMounts: [...(container.volumeMounts ?? []), ...mounts],
      })),
    },
  };
}

function fieldOf(pod: Pod, path: string): string | undefined {
  const steps = Array.from(path.matchAll(/\['([^']*)'\]|[^.[\]]+/g), ([plain, quoted]) => quoted ?? plain);
  const value = valueAt(pod, steps);
  return typeof value === 'string' || value === undefined ? value : JSON.stringify(value);
}

/** A secret value stays a reference, so that it is not written into the new pod. */
async function extract(
  client: Client,
  pod: Pod,
  { name, valueFrom, optional }: NonNullable<Extractor['env']>[number],
): Promise<EnvVar[]> {
  const { envRef, fieldPath } = valueFrom;
  const container = pod.spec?.containers.find(
    (candidate) => !envRef?.targetContainerName || candidate.name === envRef.targetContainerName,
  );
  const own = container?.env?.findLast((variable) => variable.name === envRef?.envName);
  const path = fieldPath?.fieldPath ?? own?.valueFrom?.fieldRef?.fieldPath;
  const field = path && fieldOf(pod, path);
  if (field !== undefined) return [literal(name, field)];
  if (own) return [{ ...own, name }];

  for (const { prefix = '', configMapRef, secretRef } of container?.envFrom?.toReversed() ?? []) {
    if (!envRef?.envName.startsWith(prefix)) continue;
    const ref = { name: (configMapRef ?? secretRef)?.name ?? '', key: envRef.envName.slice(prefix.length) };
    const source = await client.get<ConfigMap | Secret>(secretRef ? Secret : ConfigMap, {
      namespace: pod.metadata.namespace,
      name: ref.name,
    });
    if (source?.data?.[ref.key] !== undefined)
      return [{ name, valueFrom: secretRef ? { secretKeyRef: ref } : { configMapKeyRef: ref } }];
  }
  if (optional) return [];
  throw new Unrunnable(`${pod.metadata.name} has no ${envRef ? `variable ${envRef.envName}` : `field ${path}`}`);
}
