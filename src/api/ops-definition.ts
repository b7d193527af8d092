// OpsDefinition: an operation that an addon adds, and the part of an OpsRequest that asks for one.
import * as z from 'zod';
import type { Container, EnvVar, PodSpec } from './core.ts';
import {
  count,
  definitionStatus,
  flag,
  intOrString,
  LIMITS,
  namedList,
  native,
  refused,
  resource,
  text,
  texts,
} from './fields.ts';

const extractedVariable = z.strictObject({
  name: z.string(),
  optional: flag('Left unset if the pod lacks it.'),
  valueFrom: z.strictObject({
    envRef: z
      .strictObject({ targetContainerName: text('The first container by default.'), envName: z.string() })
      .optional()
      .describe("One of a container's variables."),
    fieldPath: z
      .strictObject({ apiVersion: z.string().optional(), fieldPath: z.string() })
      .optional()
      .describe('A field of the pod, such as `.status.podIP`.'),
  }),
});

const extractor = z.strictObject({
  name: z.string(),
  podSelector: z.strictObject({
    role: text('Any role by default.'),
    multiPodSelectionPolicy: z
      .enum(['Any', 'All'])
      .optional()
      .describe('One ready pod, the default, or each pod in turn.'),
  }),
  env: z.array(extractedVariable).optional().describe("Variables to copy from the pod into the action's."),
  volumeMounts: z
    .array(native<NonNullable<Container['volumeMounts']>[number]>('As in a container.'))
    .optional()
    .describe("The pod's volumes that the action mounts too, on the same node."),
});
export type Extractor = z.infer<typeof extractor>;

const backoffLimit = count('How many times a failed attempt is repeated.');

const action = z.strictObject({
  name: z.string().max(63),
  failurePolicy: z
    .enum(['Fail', 'Ignore'])
    .optional()
    .describe('Whether its failure fails the request, as by default.'),
  parameters: texts("The request's parameters that it gets as variables; all by default."),
  workload: z
    .strictObject({
      type: z.enum(['Job', 'Pod']).describe('Either runs as a pod for each attempt.'),
      podInfoExtractorName: text('The pods that it runs for.'),
      backoffLimit,
      podSpec: native<PodSpec>('The pod.'),
    })
    .optional()
    .describe('Runs a pod of its own.'),
  exec: z
    .strictObject({
      podInfoExtractorName: z.string().describe('The pods that it runs in.'),
      backoffLimit,
      command: z.array(z.string()).min(1),
      containerName: text('The first container by default.'),
    })
    .optional()
    .describe("Runs a command in a member's container, which needs `sh`."),
  resourceModifier: refused(),
});
export type CustomAction = z.infer<typeof action>;

const componentInfo = z.strictObject({
  componentDefinitionName: z
    .string()
    .describe("A ComponentDefinition's name, a prefix of it, or a regular expression."),
  accountName: text('Given as KB_ACCOUNT_USERNAME and KB_ACCOUNT_PASSWORD.'),
  serviceName: text('Given as KB_COMP_SVC_NAME and KB_COMP_SVC_PORT_<NAME>.'),
  imageMappings: z
    .array(z.strictObject({ serviceVersions: z.array(z.string()), images: z.record(z.string(), z.string()) }))
    .optional()
    .describe("Images for the action's containers, by the component's version."),
});

export interface ParametersSchema {
  readonly properties?: Readonly<Record<string, { readonly type?: string; readonly default?: unknown }>>;
  readonly required?: readonly string[];
}

export const opsDefinitionSchema = resource(
  'An operation that a Custom OpsRequest can run.',
  z.strictObject({
    preConditions: z
      .array(z.strictObject({ rule: z.strictObject({ expression: z.string(), message: z.string() }).optional() }))
      .optional()
      .describe(
        'Go templates over `cluster`, `component` and `parameters` that must each give `true`, unless the request has `force`.',
      ),
    podInfoExtractors: namedList(extractor, 'Ways to choose pods, and what to take from them.').optional(),
    componentInfos: z.array(componentInfo).optional().describe('The components that it works on; any by default.'),
    parametersSchema: z
      .strictObject({ openAPIV3Schema: native<ParametersSchema>('A schema of an object.').optional() })
      .optional()
      .describe('The parameters that a request can give.'),
    actions: namedList(action, 'Run in order.').min(1).max(32),
  }),
  definitionStatus,
);
export type OpsDefinition = z.infer<typeof opsDefinitionSchema>;

const parameter = z.strictObject({
  name: z.string().max(253),
  value: z.string().max(65_536).optional().describe('A list is comma-separated.'),
  valueFrom: z
    .strictObject({
      secretKeyRef:
        native<NonNullable<NonNullable<EnvVar['valueFrom']>['secretKeyRef']>>('As in a container.').optional(),
      configMapKeyRef:
        native<NonNullable<NonNullable<EnvVar['valueFrom']>['configMapKeyRef']>>('As in a container.').optional(),
    })
    .optional()
    .describe("Read by the action's pod, so it is not checked against the schema."),
});

export const customRequest = z.strictObject({
  opsDefinitionName: z.string().max(253).describe('The OpsDefinition.'),
  serviceAccountName: z.string().max(253).optional().describe("For the actions' pods; the members' own by default."),
  maxConcurrentComponents: intOrString.optional().describe('A number or a percentage; all at once by default.'),
  components: z
    .array(
      z.strictObject({
        componentName: z.string().max(63).describe('A component or a sharding.'),
        parameters: namedList(parameter, 'Values for the actions.').max(64).optional(),
      }),
    )
    .max(LIMITS.components),
});
export type CustomEntry = z.infer<typeof customRequest>['components'][number];

export const customRun = z.strictObject({
  action: z.int().describe('The index of the action that is under way. Those before it have ended.'),
  pod: text('The member that it runs for.'),
  attempt: count('How many attempts have failed.'),
  started: flag('Whether the present attempt may have started.'),
  message: text('What it waits for, or why the last attempt failed.'),
  failed: flag('Whether it has given up.'),
});
export type CustomRun = z.infer<typeof customRun>;
