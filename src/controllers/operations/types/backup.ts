// Backup: makes a Backup, and follows it. The Backup outlives the request.
import { isFinished } from '../../../api/backup-labels.ts';
import { Backup, type OpsRequest } from '../../../api/kinds.ts';
import { type Checked, invalid, summarise, valid } from '../../../api/problems.ts';
import { orderBackup } from '../../backup/order.ts';
import { isMadeBy, madeBy } from '../made.ts';
import type { Operation, Progress, Scene } from '../operation.ts';

const nameOf = ({ metadata, spec }: OpsRequest): string => spec.backup?.backupName || metadata.name;

function order({ request, cluster, components, backupPolicies, backupNamed }: Scene): Checked<Backup> {
  const backupName = nameOf(request);
  if (backupNamed(backupName))
    return invalid(`spec.backup.backupName: there is already a Backup ${backupName}; choose another name`);
  const ordered = orderBackup(cluster, components, backupPolicies(), { ...request.spec.backup, backupName });
  return ordered.ok ? valid(madeBy(request, ordered.value)) : invalid(`spec.backup: ${summarise(ordered.problems)}`);
}

function madeIn({ request, backupNamed }: Scene): Backup | undefined {
  const found = backupNamed(nameOf(request));
  return found && isMadeBy(request, found) ? found : undefined;
}

export const backup: Operation = {
  field: 'backup',
  condition: 'Backup',
  startsFrom: ['Running', 'Updating', 'Abnormal'],
  hasOwnQueue: true,
  plan(scene) {
    const ordered = order(scene);
    return ordered.ok ? valid([]) : ordered;
  },
  follow,
  async carryOn({ store }, scene) {
    const ordered = order(scene);
    if (ordered.ok) await store.create(Backup, ordered.value);
    return { status: { backupName: nameOf(scene.request) } };
  },
  async callOff({ store }, request) {
    const found = store.get(Backup, { namespace: request.metadata.namespace, name: nameOf(request) });
    if (found && isMadeBy(request, found) && !isFinished(found) && !found.metadata.deletionTimestamp)
      await store.delete(Backup, found);
  },
  whyNoWayBack: () => 'The unfinished Backup is deleted',
};

function follow(scene: Scene): Progress {
  const { request } = scene;
  const name = nameOf(request);
  const made = madeIn(scene);
  if (made ? made.metadata.deletionTimestamp : request.status?.backupName)
    return { items: [], failure: `Backup ${name} was deleted` };
  if (!made) {
    const ordered = order(scene);
    return {
      items: [],
      waiting: `Making Backup ${name}`,
      failure: ordered.ok ? undefined : summarise(ordered.problems),
    };
  }
  const { phase = 'New', message = phase, failureReason } = made.status ?? {};
  const isDone = phase === 'Completed';
  return {
    items: [{ objectKey: `Backup/${name}`, status: isDone ? 'Succeed' : 'Processing' }],
    waiting: isDone ? undefined : `Backup ${name}: ${message}`,
    failure: phase === 'Failed' ? `Backup ${name} failed: ${failureReason}` : undefined,
  };
}
