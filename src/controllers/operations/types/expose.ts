// Expose: adds entries to the Cluster's `services`, or removes them.
import type { ClusterService } from '../../../api/cluster.ts';
import { Service, type ServiceSpec } from '../../../api/core.ts';
import type { Edit, OpsRequestSpec } from '../../../api/operations.ts';
import { type Checked, valid } from '../../../api/problems.ts';
import type { Client } from '../../../kube/client.ts';
import { isApiError } from '../../../kube/errors.ts';
import { serviceOf } from '../../cluster/services.ts';
import { findCondition } from '../../conditions.ts';
import { contains } from '../../digest.ts';
import { isOwnedBy, NameTaken } from '../../store.ts';
import { collect } from '../edits.ts';
import type { Item, Operation, Progress, Scene } from '../operation.ts';
import { valueAt } from '../paths.ts';
import { definitionOf, hasObserved } from '../progress.ts';
import { findTarget, type Target } from '../target.ts';

type Entry = NonNullable<OpsRequestSpec['expose']>[number];

export const expose: Operation = {
  field: 'expose',
  condition: 'Exposing',
  hasOwnQueue: true,
  worksWhenStopped: true,
  undoesFailure: true,
  plan: (scene) => collect('spec.expose', scene.request.spec.expose, (entry) => plan(scene, entry)),
  confirm: async (scene, edits, client) => (await Promise.all(edits.map((edit) => tryOut(scene, edit, client)))).flat(),
  follow,
};

function plan(scene: Scene, entry: Entry): Checked<Edit[]> {
  const found = entry.componentName ? findTarget(scene, entry) : valid(undefined);
  if (!found.ok) return found;
  const target = found.value;
  return collect('services', entry.services, (service) => {
    const name = target ? `${target.name}-${service.name}` : service.name;
    const path = ['spec', 'services', name];
    const to = entry.switch === 'Enable' ? entryOf(scene, name, service, target) : undefined;
    return valid([{ kind: 'Cluster', target: target?.name, path, from: valueAt(scene.cluster, path), to }]);
  });
}

function entryOf(scene: Scene, name: string, service: Entry['services'][number], target?: Target): ClusterService {
  const { name: _, annotations, roleSelector, serviceType: type, podSelector: selector, ports, ...policies } = service;
  return {
    name,
    serviceName: name,
    componentSelector: target?.name,
    roleSelector,
    annotations,
    spec: { ...policies, type, selector, ports: ports?.length ? ports : defaultPorts(scene, target) },
  };
}

function defaultPorts(scene: Scene, target: Target | undefined): ServiceSpec['ports'] {
  const component = target?.components[0];
  const ports = ((component && definitionOf(scene, component)?.services) ?? []).flatMap(
    ({ spec }) => spec?.ports ?? [],
  );
  return ports
    .filter((port, index) => ports.findIndex((first) => first.port === port.port || first.name === port.name) === index)
    .map((port) => ({ ...port, nodePort: undefined }));
}

const wantedBy = ({ cluster }: Scene, entry: unknown): Service => serviceOf(cluster, entry as ClusterService);

/** A dry run checks the ports and the quota. It allocates no node port, so one that is taken shows only later. */
async function tryOut(scene: Scene, { to }: Edit, client: Client): Promise<string[]> {
  if (to === undefined) return [];
  const wanted = wantedBy(scene, to);
  const existing = await client.get(Service, wanted.metadata);
  if (existing && !isOwnedBy(existing, scene.cluster)) return [new NameTaken(existing).message];
  try {
    await client.apply(Service, wanted, { dryRun: true });
    return [];
  } catch (error) {
    if (!isApiError(error, 400, 403, 422)) throw error;
    return [error.message];
  }
}

function follow(scene: Scene, edits: readonly Edit[]): Progress {
  const { cluster } = scene;
  const observed = hasObserved(scene, cluster.status?.observedGeneration);
  const applied = findCondition(cluster, 'ApplyResources');
  const refusal = observed && applied?.status === 'False' ? cluster.status?.message : undefined;

  const items = edits.map(({ target, path, from, to }): Item => {
    const wanted = wantedBy(scene, to ?? from ?? { serviceName: path.at(-1) });
    const { name } = wanted.metadata;
    const item = { target, objectKey: `Service/${name}` };
    const service = scene.serviceNamed(name);
    const isOurs = service !== undefined && isOwnedBy(service, cluster);
    if (!observed || (to === undefined ? isOurs : !contains(service, wanted))) {
      const message = `Waiting for Service ${name} to be ${to === undefined ? 'removed' : 'written'}`;
      return { ...item, status: 'Processing', message };
    }
    const lacksAddress =
      isOurs && service.spec?.type === 'LoadBalancer' && !service.status?.loadBalancer?.ingress?.length;
    return lacksAddress
      ? { ...item, status: 'Processing', message: `Waiting for a load balancer to give ${name} an address` }
      : { ...item, status: 'Succeed' };
  });
  const waiting = items.find(({ status }) => status !== 'Succeed')?.message;
  return { items, waiting, failure: waiting && refusal };
}
