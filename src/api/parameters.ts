// The kinds that describe an engine's parameters, and that hold a component's values for them.
import * as z from 'zod';
import {
  definitionStatus,
  flag,
  LIMITS,
  native,
  observedGeneration,
  parameters,
  refused,
  resource,
  text,
  texts,
} from './fields.ts';

const FORMATS = [
  'xml',
  'ini',
  'yaml',
  'json',
  'dotenv',
  'toml',
  'properties',
  'redis',
  'props-plus',
  'props-ultra',
] as const;

export const parametersDefinitionSchema = resource(
  'The parameters of one config file: their types, and which need a restart.',
  z.strictObject({
    componentDef: z
      .string()
      .describe('The ComponentDefinitions that it applies to. A built-in one must be named in full.'),
    serviceVersion: text('Applies to this version only.'),
    templateName: z.string().describe("The entry in the definition's `configs`."),
    fileName: z.string().describe('The file in that entry.'),
    fileFormatConfig: z
      .strictObject({
        format: z.enum(FORMATS),
        iniConfig: z.strictObject({ sectionName: text('The section that holds the parameters.') }).optional(),
      })
      .describe("The file's format."),
    parametersSchema: z
      .strictObject({
        cue: text('The schema, in CUE.'),
        topLevelKey: text('The CUE definition that describes the file.'),
        schemaInJSON: native<object>('The schema, as JSON Schema.').optional(),
      })
      .optional()
      .describe('The types and ranges of the parameters.'),
    staticParameters: texts('Parameters that need a restart.'),
    dynamicParameters: texts('Parameters that apply live.'),
    immutableParameters: texts('Parameters that cannot be changed.'),
    mergeReloadAndRestart: flag('A change that needs a restart is not also applied live.'),
    reloadStaticParamsBeforeRestart: flag('Parameters that need a restart are also applied live, before it.'),
    reloadAction: z
      .strictObject({
        autoTrigger: z
          .strictObject({ processName: text('The program that does so.') })
          .optional()
          .describe('The server notices a changed file by itself.'),
        shellTrigger: refused("use the `reconfigure` action of the definition's config"),
        targetPodSelector: refused(),
      })
      .optional()
      .describe('How a change reaches a running server.'),
    deletedPolicy: refused(),
  }),
  definitionStatus,
);
export type ParametersDefinition = z.infer<typeof parametersDefinitionSchema>;

const values = z.strictObject({
  assignments: parameters('Values, by parameter.'),
  updates: z
    .array(z.strictObject({ type: z.enum(['Set', 'Remove']), key: z.string(), value: z.string().optional() }))
    .max(LIMITS.entries)
    .optional()
    .describe('Applied after `assignments`, in order. Remove takes the key out of the file.'),
  unmanagedUpdates: refused('use `assignments` or `updates`'),
  userConfigTemplates: refused('use `assignments` or `updates`'),
});
export type ParameterValues = z.infer<typeof values>;

const status = z.strictObject({
  observedGeneration,
  phase: z
    .enum(['Upgrading', 'Finished', 'MergeFailed', 'FailedAndPause'])
    .optional()
    .describe(
      'MergeFailed: a value is invalid. FailedAndPause: a member did not come back. Either way the last good values are in force.',
    ),
  message: text("Why it failed, in the schema's or the engine's words."),
});

export const componentParameterSchema = resource(
  "A component's parameter overrides. It has the Component's name.",
  z.strictObject({
    clusterName: text('The Cluster.'),
    componentName: z.string().describe("The component's name within the Cluster."),
    initial: values.optional().describe("Overrides the defaults and the Cluster's `configs`."),
    desired: values.optional().describe('Overrides everything else.'),
    configItemDetails: refused('use `desired`'),
  }),
  status,
);
export type ComponentParameter = z.infer<typeof componentParameterSchema>;
export type ComponentParameterStatus = z.infer<typeof status>;
