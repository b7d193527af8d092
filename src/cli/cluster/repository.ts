// Lists the backups in a repository itself. A Job reads it, as its store may be reachable only inside the cluster.
import { randomBytes } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import { Claim, Pod, Secret } from '../../api/core.ts';
import { BackupRepo } from '../../api/kinds.ts';
import { failureOf } from '../../api/pod-state.ts';
import { expectValid } from '../../api/problems.ts';
import { formatBytes } from '../../backup/progress.ts';
import { keyIn } from '../../backup/shelf.ts';
import type { Line, Summary } from '../../backup/task.ts';
import { Job, jobOf } from '../../controllers/backup/job.ts';
import { chooseRepository, locate } from '../../controllers/backup/locate.ts';
import { linesIn } from '../../controllers/backup/tasks.ts';
import { ownedBy } from '../../controllers/store.ts';
import type { ListFlags } from '../flags.ts';
import { printLines, printValue } from '../terminal/print.ts';
import { columns, oneLine } from '../terminal/text.ts';
import { follow } from './follow.ts';
import { scopeOf } from './list.ts';
import { listAll, type Session } from './session.ts';

const DEADLINE_SECONDS = 600;

const HEADINGS = ['NAMESPACE', 'NAME', 'CLUSTER', 'ENGINE', 'SIZE', 'COMPLETED', 'PATH'];
const rowOf = ({ namespace, name, contents, size, completedAt, path }: Summary): string[] =>
  [namespace, name, contents.cluster, contents.engine, formatBytes(size), completedAt, path].map(oneLine);

export async function listStored(session: Session, name: string, cluster: string | undefined, flags: ListFlags) {
  const lines = await readRepository(session, name, scopeOf(session, flags));
  for (const { unreadable } of lines)
    if (unreadable) console.error(oneLine(`${unreadable.path} cannot be restored: ${unreadable.error}`));
  const found = lines
    .flatMap((line) => line.found ?? [])
    .filter(({ contents }) => cluster === undefined || contents.cluster === cluster)
    .toSorted((a, b) => a.completedAt.localeCompare(b.completedAt));
  const { output, headers, allNamespaces } = flags;
  if (output === 'json' || output === 'yaml') return printValue(found, output);
  if (output === 'name') return printLines(found.map(({ path }) => oneLine(path)));
  const scope = allNamespaces ? '' : ` of namespace ${session.namespace}; -A lists those of the others`;
  if (found.length === 0) return console.error(`BackupRepo ${name} holds no such backups${scope}.`);
  printLines(columns([...(headers ? [HEADINGS] : []), ...found.map(rowOf)]));
}

/** `folder` is the namespace whose backups are wanted. */
async function readRepository(session: Session, repositoryName: string, folder: string | undefined): Promise<Line[]> {
  const { client } = session;
  const repository = expectValid(chooseRepository(await listAll(client, BackupRepo, {}), repositoryName));
  const place = expectValid(await locate(client, repository));
  const image = repository.status?.workerImage;
  if (!image) throw new Error(`the operator has not seen BackupRepo ${repositoryName}; check that it is running`);
  // The credential is copied into the Job's Secret, and so must stay in its own namespace.
  const namespace = repository.spec.credential?.namespace ?? session.namespace;
  if (place.kind === 'claim' && !(await client.get(Claim, { namespace, name: place.name }))) return [];

  const name = `keelson-list-${randomBytes(4).toString('hex')}`;
  const work = { kind: 'list', path: keyIn(repository.spec.pathPrefix, folder) } as const;
  const { job, secret } = jobOf({ name, namespace }, name, image, { place, work });
  // With these, an interrupted command leaves nothing behind for long.
  const limits = { activeDeadlineSeconds: DEADLINE_SECONDS, ttlSecondsAfterFinished: 60 };
  const made = await client.create(Job, { ...job, spec: job.spec && { ...job.spec, ...limits } });
  try {
    await client.create(Secret, { ...secret, metadata: { ...secret.metadata, ownerReferences: ownedBy(made) } });
    const pod = await endedPod({ ...session, namespace }, name);
    const lines = linesIn(await text(await client.logs(pod.metadata, {})));
    const { error } = lines.at(-1)?.result ?? { error: `its Job's pod ${failureOf(pod) ?? 'gave no result'}` };
    if (error) throw new Error(`BackupRepo ${repositoryName} could not be read: ${oneLine(error)}`);
    return lines;
  } finally {
    await client.delete(Job, made.metadata);
  }
}

async function endedPod(session: Session, task: string): Promise<Pod> {
  const deadline = Date.now() + DEADLINE_SECONDS * 1000;
  let ended: Pod | undefined;
  await follow(
    session,
    (watch) => {
      const pods = watch(Pod, { labelSelector: `${BACKUP_LABEL.task}=${task}` });
      return () => {
        const [pod] = pods();
        if (pod?.status?.containerStatuses?.[0]?.state?.terminated) ended = pod;
        const obstacle = pod && failureOf(pod);
        const picture = ended
          ? []
          : [`Job ${task} is reading the repository${obstacle ? `: its pod ${obstacle}` : ''}`];
        return { picture, news: picture, isOver: ended !== undefined || Date.now() > deadline };
      };
    },
    { stream: process.stderr },
  );
  if (!ended) throw new Error(`Job ${task} did not end in time; see the events of namespace ${session.namespace}`);
  return ended;
}
