// Component: one group of like members, written by the Cluster controller with every reference resolved.
import * as z from 'zod';
import { shardingActions } from './actions.ts';
import { componentFields, componentPhase, terminationPolicy } from './component-spec.ts';
import { conditions, flag, observedGeneration, resource, text, textMap } from './fields.ts';

const spec = z.strictObject({
  compDef: z.string().max(64).describe('The full name of the ComponentDefinition.'),
  terminationPolicy: terminationPolicy.optional(),
  runtimeClassName: text('The RuntimeClass of every pod.'),
  shardingActions: shardingActions.optional().describe("For a shard: its ShardingDefinition's actions."),
  ...componentFields,
});

const member = z.strictObject({
  name: z.string().describe("The pod's name."),
  role: text('The role that the engine reports.'),
  serving: flag('Whether the engine shows it as a working part of the group.'),
  upToDate: flag('Whether its pod has the present spec.'),
  leaving: flag('Whether it is being scaled in.'),
  configRevision: text('The revision of the static parameters that it runs.'),
  lag: z
    .int()
    .optional()
    .describe('Writes that it is behind the leader by, rounded down to a power of ten. Absent below 1,000.'),
});
export type MemberStatus = z.infer<typeof member>;

const status = z.strictObject({
  observedGeneration,
  phase: componentPhase.optional(),
  message: textMap('What is wrong, by pod.'),
  configRevision: text('The revision of the static parameters that members should run.'),
  dataVersion: text("The version of the stored data's format, for an engine that has one."),
  members: z.array(member).optional().describe('Each member, as last observed.'),
  conditions,
});

export const componentSchema = resource(
  'A group of like members of a Cluster. Edit the Cluster, not this.',
  spec,
  status,
);
export type Component = z.infer<typeof componentSchema>;
export type ComponentStatus = z.infer<typeof status>;

/**
 * Asks that `from` does not lead, or with `to`, that `to` does. It states an end rather than an act, so acting on it
 * twice changes nothing.
 */
export const switchoverRequest = z.object({ from: z.string(), to: z.string().optional() });
export type SwitchoverRequest = z.infer<typeof switchoverRequest>;

/** Asks that the pods and claims with these UIDs be replaced by empty ones. Their successors have other UIDs. */
export const rebuildRequest = z.object({ uids: z.array(z.string()) });
export type RebuildRequest = z.infer<typeof rebuildRequest>;

/** How far the emptying of a shard has come. The time that it began survives restarts, so its budget does too. */
export const drain = z.object({ since: z.string(), held: z.string().optional() });
export type Drain = z.infer<typeof drain>;

/** Reasons of a false Healthy condition: Keelson has no step left to take, or has one that must wait. */
export const ENGINE_STATE = { done: 'NothingLeftToDo', wait: 'Waiting' } as const;
