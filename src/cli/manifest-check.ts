// Judges manifests with the operator's own checks, and no cluster. Pure.
import * as z from 'zod';
import type { KubeObject } from '../api/kind.ts';
import { Cluster } from '../api/kinds.ts';
import { check } from '../api/problems.ts';
import { SERVED, type Served } from '../api/served.ts';
import { didYouMean, slips } from '../config/suggest.ts';
import { resolveCluster, type ResolvedCluster } from '../controllers/cluster/resolve.ts';
import { suppliedOffline, surroundingsOf } from '../controllers/component/inputs/offline.ts';
import type { Surroundings } from '../controllers/component/inputs/surroundings.ts';
import { catalogueOf } from '../controllers/definitions/catalogue.ts';
import { problemsOf } from '../controllers/definitions/check.ts';
import { type Findings, judgeOffline } from '../controllers/stackable/offline.ts';
import { isDefinition } from '../controllers/definitions/kinds.ts';
import type { Manifest } from './manifest-parse.ts';

export interface Verdict extends Pick<Findings, 'companions'> {
  readonly manifest: Manifest;
  /** Such as `Cluster orders`. */
  readonly subject: string;
  /** Each opens with its field. */
  readonly problems: readonly string[];
  /** Absent for a kind that Keelson does not serve. */
  readonly object?: KubeObject;
  readonly resolved?: ResolvedCluster;
  /** With `resolved`: what its variables and templates are read from. */
  readonly around?: Surroundings;
}

/** Finding the line of a problem reads the keys around it, so a flood of problems must not repeat that. */
const MAX_PROBLEMS = 50;

const header = z.looseObject(
  {
    apiVersion: z
      .string()
      .regex(/^([a-z0-9.-]+\/)?[a-z0-9]+$/, 'write a group and a version, such as apps.kubeblocks.io/v1'),
    kind: z.string().regex(/^[A-Za-z][A-Za-z0-9]*$/, 'use ASCII letters and digits, such as Cluster'),
    metadata: z.looseObject({ name: z.string().optional(), generateName: z.string().optional() }).optional(),
  },
  { error: 'this is not a Kubernetes object, which is a mapping with apiVersion and kind' },
);

const textMap = z.record(z.string(), z.string()).optional();
const UNCHECKED_METADATA = [
  'generateName',
  'uid',
  'resourceVersion',
  'generation',
  'selfLink',
  'finalizers',
  'ownerReferences',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'managedFields',
];

/** The served schemas leave metadata to the API server. */
const withMetadata = z.looseObject({
  metadata: z.strictObject({
    ...Object.fromEntries(UNCHECKED_METADATA.map((field) => [field, z.unknown().optional()])),
    name: z
      .string()
      .max(253)
      .regex(/^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/, 'use lower-case letters, digits, and inner hyphens or dots'),
    namespace: z
      .string()
      .max(63)
      .regex(/^([a-z0-9]([a-z0-9-]*[a-z0-9])?)?$/, 'use lower-case letters, digits and inner hyphens')
      .optional(),
    labels: textMap,
    annotations: textMap,
  }),
});

/** Definitions among the manifests join the built-in ones, whichever comes first in the input. */
export function judge(manifests: readonly Manifest[], namespace: string, clusterDomain = 'cluster.local'): Verdict[] {
  const shaped = manifests.map((manifest) => judgeShape(manifest, namespace));
  const catalogue = catalogueOf(shaped.flatMap(({ object }) => (object && isDefinition(object) ? [object] : [])));
  const objects = shaped.flatMap(({ object }) => object ?? []);
  const verdicts = shaped.map((verdict): Verdict => {
    const { object, problems } = verdict;
    if (!object || problems.length > 0) return verdict;
    if (isDefinition(object)) return { ...verdict, problems: problemsOf(object) };
    if (object.kind !== Cluster.kind) return { ...verdict, ...judgeOffline(object, objects, catalogue) };
    const resolved = resolveCluster(object as Cluster, catalogue);
    return resolved.ok ? { ...verdict, resolved: resolved.value } : { ...verdict, problems: resolved.problems };
  });
  const clusters = verdicts.flatMap(({ resolved }) => resolved ?? []);
  const around = surroundingsOf(
    clusters,
    verdicts.flatMap((verdict) => referentIn(verdict, namespace)),
    catalogue,
    clusterDomain,
  );
  return verdicts.map((verdict) => {
    if (!verdict.resolved) return verdict;
    // What is only missing from the manifests may well be in the Kubernetes cluster.
    const problems = suppliedOffline(around, verdict.resolved).flatMap(({ halt, shortName }) =>
      halt && !halt.isWait ? [`spec: ${shortName}: ${halt.message}`] : [],
    );
    return { ...verdict, around, problems: problems.slice(0, MAX_PROBLEMS) };
  });
}

const keyed = z.looseObject({
  apiVersion: z.literal('v1'),
  kind: z.enum(['ConfigMap', 'Secret']),
  metadata: z.looseObject({ name: z.string(), namespace: z.string().optional() }),
  data: textMap,
  stringData: textMap,
});

/** An object that a Cluster's variables, templates or service references may be read from. */
function referentIn({ manifest, object, problems }: Verdict, namespace: string): KubeObject[] {
  if (object) return problems.length === 0 ? [object] : [];
  const { data: found } = keyed.safeParse(manifest.value);
  if (!found) return [];
  const encoded = Object.entries(found.stringData ?? {}).map(
    ([key, text]) => [key, Buffer.from(text).toString('base64')] as const,
  );
  const referent = {
    ...found,
    metadata: { namespace, ...found.metadata },
    data: { ...found.data, ...Object.fromEntries(encoded) },
  };
  return [referent];
}

function judgeShape(manifest: Manifest, namespace: string): Verdict {
  const parsed = check(header, manifest.value);
  if (!parsed.ok) return { manifest, subject: 'document', problems: parsed.problems };
  const { status: _, ...written } = parsed.value;
  const { apiVersion, kind, metadata } = written;
  const subject = `${kind} ${metadata?.name ?? metadata?.generateName ?? ''}`.trim();
  const served = SERVED.find((entry) => entry.kind.kind === kind && entry.kind.apiVersion === apiVersion);
  if (!served) return { manifest, subject, problems: nearMisses(apiVersion, kind) };

  const name = metadata?.name ?? (metadata?.generateName && `${metadata.generateName}xxxxx`);
  const home = served.kind.namespaced ? metadata?.namespace || namespace : undefined;
  const object = { ...written, metadata: { ...metadata, name, namespace: home } } as KubeObject;
  const problems = new Set([withMetadata, served.schema].flatMap((schema) => shapeProblems(schema, object)));
  return { manifest, subject, object, problems: [...problems].slice(0, MAX_PROBLEMS) };
}

const groupOf = (apiVersion: string): string => apiVersion.split('/')[0] ?? '';

/** Another project's kind is none of our business, but one of ours that is misspelt must not pass for that. */
function nearMisses(apiVersion: string, kind: string): string[] {
  const isNear = ({ kind: ours }: Served) =>
    slips(groupOf(apiVersion), groupOf(ours.apiVersion)) <= 2 && slips(kind, ours.kind) <= 1;
  const meant = SERVED.find(isNear)?.kind;
  if (!meant) return [];
  return meant.kind === kind
    ? [`apiVersion: ${apiVersion} is not served; use ${meant.apiVersion}`]
    : [`kind: there is no kind "${kind}"; did you mean ${meant.kind}?`];
}

/** What `check` finds, with each unknown field on a line of its own, beside the field that was probably meant. */
function shapeProblems(schema: z.ZodType, object: unknown): string[] {
  const unknown: string[] = [];
  const { error } = schema.safeParse(object, {
    error(issue) {
      if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
      const fields = Object.keys(issue.inst.shape);
      for (const key of issue.keys.slice(0, MAX_PROBLEMS))
        unknown.push(`${z.core.toDotPath([...(issue.path ?? []), key])}: unknown field${didYouMean(key, fields)}`);
      return undefined;
    },
  });
  const checked = check(schema, object);
  if (!error || checked.ok) return [];
  return [...unknown, ...checked.problems.filter((_, index) => error.issues[index]?.code !== 'unrecognized_keys')];
}
