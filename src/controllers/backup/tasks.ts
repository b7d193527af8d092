// Runs a task as a series of Jobs until one succeeds. The Jobs are the only record, so the operator may stop anywhere.
import { text } from 'node:stream/consumers';
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import { Claim, Pod, Secret } from '../../api/core.ts';
import { keyOf, type Kind, type KubeObject } from '../../api/kind.ts';
import { failureOf, isRunning, whyUnscheduled } from '../../api/pod-state.ts';
import type { Line, Result } from '../../backup/task.ts';
import { isApiError } from '../../kube/errors.ts';
import { trimPod } from '../component/pod.ts';
import { digest } from '../digest.ts';
import { isOwnedBy, ownedBy, type Store } from '../store.ts';
import { type Image, Job, jobOf, type Plan } from './job.ts';

/** The same kind under another identity, so that Jobs' pods have a cache of their own. */
const JobPod: Kind<Pod> = { ...Pod };

const START_PATIENCE_MS = 300_000;
const LOST_AFTER_MS = 60_000;
const PAUSE_MS = 5000;
export const POLL_MS = 1000;

export const NO_IMAGE =
  'the operator does not know its own image, which Jobs run; set KEELSON_IMAGE in its environment';

export function ownImage(
  { KEELSON_IMAGE: name, KEELSON_PULL_POLICY, KEELSON_PULL_SECRETS } = process.env,
): Image | undefined {
  const pullSecrets = KEELSON_PULL_SECRETS?.split(' ').filter(Boolean);
  return name ? { name, pullPolicy: KEELSON_PULL_POLICY as Image['pullPolicy'], pullSecrets } : undefined;
}

export interface Assignment {
  readonly owner: KubeObject;
  readonly namespace: string;
  readonly name: string;
  readonly attempts: number;
  /** Set if two attempts at once would spoil each other's work. */
  readonly isExclusive?: boolean;
}

/** `identity` is what makes it this task and no other. */
export function assignmentOf(owner: KubeObject, purpose: string, identity: unknown = owner.metadata.uid): Assignment {
  const { name, namespace = '' } = owner.metadata;
  const stem = name.slice(0, 32).replaceAll('.', '-');
  return { owner, namespace, name: `${stem}-${purpose}-${digest(identity)}`, attempts: 3 };
}

export type TaskState =
  | { readonly kind: 'due'; readonly job: string }
  /** `pod` is there once it runs. */
  | { readonly kind: 'busy'; readonly message: string; readonly pod?: Pod }
  | { readonly kind: 'succeeded'; readonly result: Result; readonly pod: Pod }
  | { readonly kind: 'failed'; readonly error: string; readonly at: number };

const ownersOf = ({ metadata }: KubeObject): string[] => metadata.ownerReferences?.map(({ uid }) => uid) ?? [];
const taskOf = ({ metadata }: KubeObject): string =>
  keyOf({ namespace: metadata.namespace, name: metadata.labels?.[BACKUP_LABEL.task] ?? '' });

export function watchTasks(store: Store): void {
  store.watch(Job, { labelSelector: BACKUP_LABEL.task, indexes: { owner: ownersOf } });
  const indexes = { task: (pod: Pod) => [taskOf(pod)] };
  store.watch(JobPod, { labelSelector: BACKUP_LABEL.task, trim: trimPod, indexes });
}

/** Enqueues the objects of one kind when their Jobs change. */
export function onTaskChange(store: Store, { kind, namespaced }: Kind, enqueue: (key: string) => void): void {
  const enqueueOwner = (job: KubeObject | undefined) => {
    const owner = job?.metadata.ownerReferences?.find((reference) => reference.kind === kind);
    if (owner) enqueue(keyOf({ namespace: namespaced ? job?.metadata.namespace : undefined, name: owner.name }));
  };
  store.cache(Job).onTouch(enqueueOwner);
  store.cache(JobPod).onTouch(({ metadata: { namespace, ownerReferences: [job] = [] } }) => {
    if (job) enqueueOwner(store.get(Job, { namespace, name: job.name }));
  });
}

const endOf = (pod: Pod | undefined) => pod?.status?.containerStatuses?.[0]?.state?.terminated;
const mayStillWrite = (pod: Pod): boolean => !endOf(pod) && pod.status?.phase !== 'Failed';

/** A pod stays for as long as its node is cut off, and nobody can say whether it still runs. */
export const isLost = (pod: Pod, now = Date.now()): boolean =>
  mayStillWrite(pod) && now - Date.parse(pod.metadata.deletionTimestamp ?? '') > LOST_AFTER_MS;

export function stateOf(
  store: Store,
  { owner, namespace, name, attempts, isExclusive }: Assignment,
  now = Date.now(),
): TaskState {
  const pods = store.cache(JobPod).byIndex('task', keyOf({ namespace, name }));
  const lost = pods.find((pod) => isLost(pod, now));
  if (lost && isExclusive)
    return {
      kind: 'failed',
      at: now,
      error: `node ${lost.spec?.nodeName} has not confirmed that pod ${lost.metadata.name} has ended`,
    };
  const isAlive = (pod: Pod) => mayStillWrite(pod) && !isLost(pod, now);
  let last = { error: '', at: 0 };
  for (let attempt = 1; attempt <= attempts; attempt++) {
    const job = store.get(Job, { namespace, name: `${name}-${attempt}` });
    if (job ? !isOwnedBy(job, owner) : pods.some(isAlive)) return busy('Waiting for an earlier Job to end');
    if (!job && now < last.at + PAUSE_MS * (attempt - 1)) return busy(`Trying again shortly, after: ${last.error}`);
    if (!job) return { kind: 'due', job: `${name}-${attempt}` };

    const pod = pods.find((candidate) => isOwnedBy(candidate, job));
    const result = resultOf(pod);
    if (pod && result && result.error === undefined) return { kind: 'succeeded', result, pod };
    const ending = job.status?.conditions?.find(({ type }) => ['FailureTarget', 'Failed', 'Complete'].includes(type));
    if (pod ? isAlive(pod) : !ending) return stateOfLive(job, pod, now);
    last = {
      error: result?.error ?? `its pod ${(pod && failureOf(pod)) ?? 'was deleted'}`,
      at: Date.parse(endOf(pod)?.finishedAt ?? ending?.lastTransitionTime ?? '') || 0,
    };
    if (result?.hopeless) return { kind: 'failed', ...last };
  }
  return { kind: 'failed', at: last.at, error: attempts > 1 ? `${last.error} (tried ${attempts} times)` : last.error };
}

const busy = (message: string, pod?: Pod): TaskState => ({ kind: 'busy', message, pod });

function stateOfLive({ metadata, status }: Job, pod: Pod | undefined, now: number): TaskState {
  if (isRunning(pod)) return busy(`Job ${metadata.name} is running`, pod);
  const hasRun = pod
    ? pod.metadata.deletionTimestamp || pod.status?.phase !== 'Pending'
    : status?.active || status?.failed;
  if (hasRun) return busy(`Job ${metadata.name} is ending`);
  const obstacle = pod && (failureOf(pod) ?? whyUnscheduled(pod, now));
  const deadline = Date.parse(metadata.creationTimestamp ?? '') + START_PATIENCE_MS;
  return now < deadline
    ? busy(`Waiting for Job ${metadata.name} to start${obstacle ? `: ${obstacle}` : ''}`)
    : {
        kind: 'failed',
        at: deadline,
        error: `Job ${metadata.name} did not start in 5 minutes: ${obstacle ?? "see the namespace's events"}`,
      };
}

function parse<T>(json: string | undefined): T | undefined {
  try {
    const value: unknown = JSON.parse(json ?? '');
    return typeof value === 'object' && value !== null ? (value as T) : undefined;
  } catch {
    return undefined;
  }
}

function resultOf(pod: Pod | undefined): Result | undefined {
  const result = parse<Result>(endOf(pod)?.message);
  // After a crash the message is the end of the log, and that can be JSON too.
  return endOf(pod)?.exitCode === 0 || result?.error ? result : undefined;
}

export const linesIn = (log: string): Line[] => log.split('\n').flatMap((line) => parse<Line>(line) ?? []);

export async function linesOf({ client }: Store, pod: Pod, tailLines?: number): Promise<Line[]> {
  return linesIn(await text(await client.logs(pod.metadata, { tailLines, signal: AbortSignal.timeout(5000) })));
}

/** Progress is only for show, so a log that cannot be read just now is no fault. */
export async function progressOf(store: Store, pod: Pod | undefined): Promise<Line['progress']> {
  return pod && (await linesOf(store, pod, 1).catch(() => []))[0]?.progress;
}

export async function startJob(store: Store, { owner, namespace, name: task }: Assignment, name: string, plan: Plan) {
  const image = ownImage();
  if (!image) throw new Error(NO_IMAGE);
  const { client } = store;
  const { job, secret } = jobOf({ name, namespace, ownerReferences: ownedBy(owner) }, task, image, plan);
  await client.apply(Secret, secret);
  await store.create(Job, job).catch(async (error: unknown) => {
    if (isApiError(error) && error.code !== 409) await client.delete(Secret, secret.metadata);
    throw error;
  });
}

/** A claim of this name that is there already is used as it is, which is how a surviving volume is brought back. */
export async function ensureRepositoryClaim({ client }: Store, repository: string, namespace: string, { place }: Plan) {
  if (place.kind !== 'claim' || (await client.get(Claim, { namespace, name: place.name }))) return;
  const metadata = { namespace, name: place.name, labels: { [BACKUP_LABEL.repository]: repository } };
  await client.create(Claim, { apiVersion: Claim.apiVersion, kind: Claim.kind, metadata, spec: place.spec });
}

/** Removes an object's Jobs, and the credentials that they were given. */
export async function dropJobs(store: Store, owner: KubeObject, except?: Assignment): Promise<void> {
  for (const job of store.cache(Job).byIndex('owner', owner.metadata.uid ?? '')) {
    if (job.metadata.labels?.[BACKUP_LABEL.task] === except?.name) continue;
    await store.client.delete(Secret, job.metadata);
    await store.delete(Job, job);
  }
}

/** The Jobs' pods with this label that may still write, as one can for a moment after its Job has gone. */
export const podsAlive = (store: Store, label: string, value: string | undefined): Pod[] =>
  store
    .cache(JobPod)
    .list()
    .filter((pod) => pod.metadata.labels?.[label] === value && mayStillWrite(pod));
