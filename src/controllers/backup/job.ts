// Builds the Job that does one task, and the Secret that tells it what to do. Pure.
import type { IJob } from 'kubernetes-models/batch/v1';
import { BACKUP_LABEL } from '../../api/backup-labels.ts';
import { type Container, defineKind, type Model, type PodSpec, Secret } from '../../api/core.ts';
import type { Metadata } from '../../api/kind.ts';
import { LABEL } from '../../api/labels.ts';
import type { Task, Work } from '../../backup/task.ts';
import type { Directories } from '../../engines/archivist.ts';
import { restricted } from '../../engines/built-in.ts';
import type { Place } from './providers.ts';

export type Job = Model<IJob>;
export const Job = defineKind<Job>('batch/v1', 'Job', 'jobs');

/** Keelson's own image. */
export interface Image {
  readonly name: string;
  readonly pullPolicy?: Container['imagePullPolicy'];
  readonly pullSecrets?: string[];
}

export interface Plan {
  readonly work: Work;
  readonly place: Place;
  /** A member's claims, by the names of their templates. They are mounted at `directoriesOf` those. */
  readonly claims?: Readonly<Record<string, string>>;
  /** Where it runs, and as whom. */
  readonly pod?: Partial<PodSpec>;
  readonly labels?: Readonly<Record<string, string>>;
  readonly resources?: Container['resources'];
}

const TASK = '/keelson/task';
const REPOSITORY = '/keelson/repository';
/** The image's user. Its group owns whatever is on a repository's claim. */
const OWN_ID = 1000;
const RESOURCES = { requests: { cpu: '100m', memory: '128Mi' }, limits: { memory: '512Mi' } };

export const directoriesOf = (claims: Readonly<Record<string, string>>): Directories =>
  Object.fromEntries(Object.keys(claims).map((template) => [template, `/keelson/volumes/${template}`]));

export function jobOf(head: Metadata, task: string, image: Image, plan: Plan): { job: Job; secret: Secret } {
  const { work, place, claims = {} } = plan;
  const shelf = place.kind === 'claim' ? ({ kind: 'directory', root: REPOSITORY } as const) : place;
  // Services select the other value of this label, and so never a Job's pod.
  const labels = { ...plan.labels, [LABEL.managedBy]: 'keelson', [BACKUP_LABEL.task]: task };
  const metadata = { ...head, labels };
  const writesRepository = work.kind === 'save' || work.kind === 'remove' || work.kind === 'check';
  const mounted = [
    ...Object.entries(directoriesOf(claims)).map(([template, mountPath]) => ({
      mountPath,
      claimName: claims[template] ?? '',
      readOnly: work.kind !== 'restore',
    })),
    ...(place.kind === 'claim' ? [{ mountPath: REPOSITORY, claimName: place.name, readOnly: !writesRepository }] : []),
  ].map((mount, index) => ({ ...mount, name: `claim-${index}` }));

  const { pod: own, container } = restricted(OWN_ID);
  const user = { ...own.securityContext, ...plan.pod?.securityContext };
  // The kubelet gives fsGroup whatever is mounted for writing, so that has to be the group which owns it already.
  const groups = place.kind === 'claim' && writesRepository ? { fsGroup: OWN_ID, runAsGroup: OWN_ID } : {};
  const supplementalGroups = [...new Set([...(user.supplementalGroups ?? []), user.fsGroup ?? OWN_ID, OWN_ID])];
  const spec: PodSpec = {
    ...plan.pod,
    securityContext: { ...user, ...groups, supplementalGroups },
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: 5,
    imagePullSecrets: image.pullSecrets?.map((name) => ({ name })),
    containers: [
      {
        name: work.kind,
        image: image.name,
        imagePullPolicy: image.pullPolicy,
        args: ['worker', `${TASK}/task.json`],
        env: [{ name: 'AWS_EC2_METADATA_DISABLED', value: 'true' }],
        resources: plan.resources ?? RESOURCES,
        terminationMessagePolicy: 'FallbackToLogsOnError',
        securityContext: { ...container.securityContext, readOnlyRootFilesystem: true },
        volumeMounts: [
          { name: 'task', mountPath: TASK, readOnly: true },
          ...mounted.map(({ name, mountPath, readOnly }) => ({ name, mountPath, readOnly })),
        ],
      },
    ],
    volumes: [
      { name: 'task', secret: { secretName: head.name, defaultMode: 0o440 } },
      ...mounted.map(({ name, claimName, readOnly }) => ({ name, persistentVolumeClaim: { claimName, readOnly } })),
    ],
  };
  const data = { 'task.json': Buffer.from(JSON.stringify({ ...work, shelf } satisfies Task)).toString('base64') };
  return {
    secret: { apiVersion: Secret.apiVersion, kind: Secret.kind, metadata, data },
    // Each attempt is planned afresh, as the member that the last one read may be gone.
    job: {
      apiVersion: Job.apiVersion,
      kind: Job.kind,
      metadata,
      spec: { backoffLimit: 0, template: { metadata: { labels }, spec } },
    },
  };
}
