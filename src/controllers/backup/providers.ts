// Turns a BackupRepo's spec into what its Jobs need, or into problems that name their fields. Pure.
import * as z from 'zod';
import { backupRepoSchema } from '../../api/backups.ts';
import type { ClaimSpec, Secret } from '../../api/core.ts';
import type { BackupRepo } from '../../api/kinds.ts';
import { check, type Checked, checkSpec, choices, invalid, valid } from '../../api/problems.ts';
import type { BucketSettings } from '../../backup/shelf.ts';
import { textOf } from '../tls/secrets.ts';

export type Place = BucketSettings | { readonly kind: 'claim'; readonly name: string; readonly spec: ClaimSpec };

/** Where each provider is, if the repository names a region and no endpoint. */
const ENDPOINTS: Readonly<Record<string, ((region: string) => string | undefined) | undefined>> = {
  s3: () => undefined,
  's3-compatible': undefined,
  minio: undefined,
  oss: (region) => `oss-${region}.aliyuncs.com`,
  cos: (region) => `cos.${region}.myqcloud.com`,
  obs: (region) => `obs.${region}.myhuaweicloud.com`,
  'gcs-s3comp': () => 'storage.googleapis.com',
};

const onlyThese = <T extends z.ZodRawShape>(shape: T) =>
  z.object({
    spec: z.object({
      config: z.strictObject(shape, {
        error: (issue) =>
          issue.code === 'unrecognized_keys'
            ? `${issue.keys.join(', ')}: not supported; ${choices(Object.keys(shape))}`
            : undefined,
      }),
    }),
  });

const withScheme = (endpoint: string): string => (endpoint.includes('://') ? endpoint : `https://${endpoint}`);
const isPlainUrl = (text: string): boolean => /^https?:\/\/[^@?#\s]+$/.test(text) && URL.canParse(text);
const truth = z.enum(['true', 'false']).optional();

const bucketConfig = onlyThese({
  bucket: z.string().regex(/^[A-Za-z0-9][\w.-]{1,254}$/, "write a bucket's name, and any folder in pathPrefix"),
  region: z
    .string()
    .regex(/^[a-z0-9-]*$/i, 'write a region such as eu-west-1')
    .optional(),
  endpoint: z
    .string()
    .refine((text) => !text || isPlainUrl(withScheme(text)), 'write a host, or an http or https URL without a login')
    .optional(),
  forcePathStyle: truth,
  insecure: truth,
  // Keelson never makes a bucket, and treats all stores alike.
  noCheckBucket: truth,
  serviceProvider: z.string().optional(),
});

const claimConfig = onlyThese({
  storageClassName: z.string().optional(),
  accessMode: z.enum(['ReadWriteOnce', 'ReadWriteMany', 'ReadWriteOncePod']).optional(),
  volumeMode: z.literal('Filesystem').optional(),
});

export function placeOf(repository: BackupRepo, credential: Secret | undefined): Checked<Place> {
  const parsed = checkSpec(backupRepoSchema, repository);
  if (!parsed.ok) return parsed;
  const { storageProviderRef: provider, config = {} } = repository.spec;
  if (provider === 'pvc') return claimOf(repository);
  if (!Object.hasOwn(ENDPOINTS, provider))
    return invalid(
      `spec.storageProviderRef: ${provider} is not supported; ${choices([...Object.keys(ENDPOINTS), 'pvc'])}`,
    );

  const given = check(bucketConfig, { spec: { config } });
  if (!given.ok) return given;
  const { bucket, region, endpoint, forcePathStyle, insecure } = given.value.spec.config;
  const derive = ENDPOINTS[provider];
  if (!endpoint && !(derive && region)) return invalid(`spec.config.${derive ? 'region' : 'endpoint'}: is required`);
  const host = endpoint || derive?.(region ?? '');
  const url = host && withScheme(host);
  const keys = keysOf(repository, credential);
  if (!keys.ok) return keys;
  // A server on a port of its own seldom has a DNS name for each bucket.
  const prefersPaths = provider === 'minio' || Boolean(url && new URL(url).port);
  return valid({
    kind: 'bucket',
    bucket,
    region: region || 'us-east-1',
    endpoint: url,
    forcePathStyle: forcePathStyle ? forcePathStyle === 'true' : prefersPaths,
    insecure: insecure === 'true',
    ...keys.value,
  });
}

function keysOf({ spec: { credential: ref } }: BackupRepo, secret: Secret | undefined) {
  if (!ref) return invalid('spec.credential: is required; name a Secret with accessKeyId and secretAccessKey');
  const subject = `spec.credential: Secret ${ref.namespace}/${ref.name}`;
  if (!secret) return invalid(`${subject} does not exist`);
  const valueOf = (key: string) => textOf(secret, key).trim();
  const [accessKeyId, secretAccessKey] = [valueOf('accessKeyId'), valueOf('secretAccessKey')];
  return accessKeyId && secretAccessKey
    ? valid({ accessKeyId, secretAccessKey, ca: valueOf('ca.crt') || undefined })
    : invalid(`${subject} needs the keys accessKeyId and secretAccessKey`);
}

function claimOf({ metadata, spec: { config = {}, volumeCapacity, credential } }: BackupRepo): Checked<Place> {
  const given = check(claimConfig, { spec: { config } });
  if (!given.ok) return given;
  if (!volumeCapacity) return invalid('spec.volumeCapacity: is required for pvc');
  if (credential) return invalid('spec.credential: pvc needs none; remove it');
  const { storageClassName, accessMode = 'ReadWriteOnce' } = given.value.spec.config;
  const resources = { requests: { storage: volumeCapacity } };
  const spec = { storageClassName: storageClassName || undefined, accessModes: [accessMode], resources };
  return valid({ kind: 'claim', name: `${metadata.name}-backups`, spec: spec as ClaimSpec });
}
