// The building blocks that the schemas of several kinds share.
import * as z from 'zod';
import type { Metadata } from './kind.ts';
import { QUANTITY } from './quantity.ts';

export const LIMITS = { replicas: 1000, components: 128, entries: 1000, shards: 2048, ordinal: 1_000_000 } as const;

export const text = (description: string) => z.string().optional().describe(description);
export const flag = (description: string) => z.boolean().optional().describe(description);
export const count = (description: string) => z.int32().min(0).optional().describe(description);
export const texts = (description: string) => z.array(z.string()).optional().describe(description);
export const textMap = (description: string) => z.record(z.string(), z.string()).optional().describe(description);

const NAME = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const metadataKey = z.string().regex(new RegExp(`^([a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?/)?${NAME}$`));
const labelValue = z
  .string()
  .regex(
    new RegExp(`^(${NAME})?$`),
    'a label holds at most 63 letters, digits, and inner dots, hyphens or underscores',
  );
const badKey = {
  error: ({ code }: { code?: string }) =>
    code === 'invalid_key' ? 'is not a valid key; write name or example.com/name' : undefined,
};

/** Checked here because one that the API server refused would keep a lost pod from being made again. */
export const labels = (description: string) =>
  z.record(metadataKey, labelValue, badKey).optional().describe(description);
export const annotations = (description: string) =>
  z.record(metadataKey, z.string(), badKey).optional().describe(description);

export const parameters = (description: string) =>
  z
    .record(z.string(), z.string())
    .refine((map) => Object.keys(map).length <= LIMITS.entries, `has more than ${LIMITS.entries} entries`)
    .meta({ maxProperties: LIMITS.entries })
    .optional()
    .describe(description);

export const dnsLabel = (maxLength: number) =>
  z
    .string()
    .max(maxLength)
    .regex(/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/, 'use lower-case letters, digits and inner hyphens');

export const intOrString = z.union([z.int(), z.string()]).meta({ 'x-kubernetes-int-or-string': true });

export const quantity = z
  .union([z.int().min(0), z.string().regex(QUANTITY, 'write a quantity such as "500m" or "2Gi"')], {
    error: 'write a quantity such as "500m" or "2Gi", in quotes if it has a decimal point',
  })
  .meta({ 'x-kubernetes-int-or-string': true, pattern: QUANTITY.source });

/** A part of Kubernetes' own API. The API server checks it when the pod, claim or Service is made. */
export const native = <T>(description: string) => z.looseObject({}).describe(description) as unknown as z.ZodType<T>;

const isUnset = (value: unknown): boolean =>
  !value || (typeof value === 'object' && Object.values(value).every(isUnset));

/** A field of KubeBlocks' API that Keelson stores but does not act on. Setting it makes the object invalid, by name. */
export const refused = (advice = 'remove it') =>
  z.unknown().refine(isUnset, `not supported; ${advice}`).optional().describe(`Not supported: ${advice}.`);

/** A list whose entries are told apart by `name`. */
export function namedList<T extends z.ZodType<{ name?: string | undefined }>>(entry: T, description: string) {
  return z
    .array(entry)
    .superRefine((entries, context) => {
      const seen = new Set<string | undefined>();
      entries.forEach(({ name }, index) => {
        if (seen.has(name))
          context.addIssue({ code: 'custom', path: [index, 'name'], message: `"${name}" is used twice` });
        seen.add(name);
      });
    })
    .describe(description);
}

/** A rule that the API server enforces, in CEL. */
export const rule = (expression: string, message: string) => ({
  'x-kubernetes-validations': [{ rule: expression, message }],
});

const condition = z.strictObject({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  lastTransitionTime: z.string(),
  observedGeneration: z.int().optional(),
});
export type Condition = z.infer<typeof condition>;

export const conditions = z.array(condition).optional().describe('The latest observations, one of each type.');
export const observedGeneration = z.int().optional().describe('The generation that this status describes.');

export const definitionStatus = z.strictObject({
  observedGeneration,
  phase: z.enum(['Available', 'Unavailable']).optional(),
  message: text('Why it is unavailable.'),
});

/** A whole object: type, metadata, spec and status. */
export function resource<Spec extends z.ZodType, Status extends z.ZodType>(
  description: string,
  spec: Spec,
  status: Status,
) {
  const metadata = z.looseObject({ name: z.string().min(1) }) as unknown as z.ZodType<Metadata>;
  return z
    .strictObject({
      apiVersion: z.string(),
      kind: z.string(),
      metadata,
      spec: spec.describe('The wanted state.') as Spec,
      status: status.optional().describe('The observed state.'),
    })
    .describe(description);
}
