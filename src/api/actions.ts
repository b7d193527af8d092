// The commands and requests through which an addon's definition takes part in the life of its members and shards.
import { z } from 'zod';
import type { EnvVar } from './core.ts';
import { count, flag, native, refused, text, texts } from './fields.ts';

const target = {
  targetPodSelector: z
    .enum(['Any', 'All', 'Role', 'Ordinal'])
    .optional()
    .describe('The pods to run in. By default, the one concerned, or else the first.'),
  matchingKey: text('The role or the ordinal to select by.'),
};

const exec = z.strictObject({
  command: texts('The program and its arguments. No shell reads them.'),
  args: texts('Further arguments.'),
  container: text('The container to run in; with `image`, the one whose volume mounts are shared.'),
  image: text('Runs the command in a sidecar of this image.'),
  env: z.array(native<EnvVar>('A variable.')).optional().describe("Added to every action's environment."),
  ...target,
});

const http = z.strictObject({
  port: z.string().describe("A port of the pod: its number, or its name in the definition's `runtime`."),
  host: z
    .string()
    .refine((host) => ['', '127.0.0.1', 'localhost'].includes(host), 'an action calls its own pod; remove this field')
    .optional()
    .describe('Only the pod itself can be called.'),
  scheme: z.enum(['HTTP', 'HTTPS']).optional(),
  path: z.string().regex(/^\//, 'start it with a slash').optional(),
  method: z.enum(['GET', 'POST', 'PUT', 'DELETE', 'HEAD', 'PATCH']).optional(),
  headers: z
    .array(z.strictObject({ name: z.string(), value: z.string() }))
    .optional()
    .describe("Each value is a Go template over the action's variables."),
  body: text("A Go template over the action's variables."),
});

const actionFields = z.strictObject({
  exec: exec.optional().describe('Runs a command. Exit code 0 is success.'),
  http: http.optional().describe('Sends a request. A 2xx status is success.'),
  grpc: refused('use exec or http'),
  ...target,
  timeoutSeconds: z
    .int32()
    .optional()
    .describe('For each attempt, or with `nonBlocking` for all of them; 30 by default, none if negative.'),
  nonBlocking: flag('Runs detached in the pod, where it outlives a restart of the operator.'),
  retryPolicy: z
    .strictObject({
      maxRetries: count('Further attempts after a failure.'),
      retryIntervalSeconds: z.int().min(0).optional().describe('The pause between them.'),
      retryInterval: z.int().min(0).optional().describe('The same pause in nanoseconds.'),
    })
    .optional(),
  preCondition: z
    .enum(['Immediately', 'RuntimeReady', 'ComponentReady', 'ClusterReady'])
    .optional()
    .describe('What has to be ready first: nothing, every pod, the component or the whole Cluster.'),
});
export type Action = z.infer<typeof actionFields>;

/** An action with neither a command nor a request stands for no action. */
export const isDefined = (action: Action | undefined): action is Action => Boolean(action?.exec ?? action?.http);

/** Charts write the selector on the action or under `exec`, which wins. */
export function selectorOf(action: Action): Pick<Action, keyof typeof target> {
  return action.exec?.targetPodSelector ? action.exec : action;
}

function checkAction(action: Action, context: z.RefinementCtx): void {
  const report = (path: string[], message: string) => context.addIssue({ code: 'custom', path, message });
  const { targetPodSelector, matchingKey = '' } = selectorOf(action);
  const keyPath = [...(action.exec?.targetPodSelector ? ['exec'] : []), 'matchingKey'];
  if (action.exec && action.http) report(['http'], 'cannot be set together with exec');
  if (action.exec && !action.exec.command?.length) report(['exec', 'command'], 'name the program to run');
  if (action.http && action.nonBlocking) report(['nonBlocking'], 'only a command can run detached; use exec');
  if (targetPodSelector === 'Role' && !matchingKey) report(keyPath, 'name the role to select');
  if (targetPodSelector === 'Ordinal' && !/^\d+$/.test(matchingKey)) report(keyPath, 'write an ordinal, such as "0"');
}

export const action = actionFields.superRefine(checkAction);

const probe = actionFields
  .extend({
    nonBlocking: refused('a probe already runs in the background'),
    initialDelaySeconds: count("The wait after the container's start."),
    periodSeconds: count('The pause between probes; 60 by default, and less while a change is under way.'),
    successThreshold: count('How many equal answers in a row make a role; 1 by default.'),
    failureThreshold: count('How many failures in a row make the role unknown; 1 by default.'),
  })
  .superRefine((fields, context) => checkAction({ ...fields, nonBlocking: undefined }, context));
export type Probe = Action & Omit<z.infer<typeof probe>, keyof Action>;

const when = (description: string) => action.optional().describe(description);

export const lifecycleActions = z
  .strictObject({
    roleProbe: probe.optional().describe("Prints the member's role, and may add a version."),
    postProvision: when('Runs once, after the component is created.'),
    preTerminate: when("Has to succeed before the component's pods are deleted."),
    memberJoin: when('Runs for each member that is added to a running group.'),
    memberLeave: when("Has to succeed before a member's pod and data are removed."),
    switchover: when('Moves leadership: on request, and before the leader restarts or leaves.'),
    accountProvision: when('Runs the statement that creates an account or changes its password.'),
    reconfigure: when('Applies changed files or parameters, for sets of files that have no action of their own.'),
    dataDump: when("Writes a member's data to standard output, for a new member."),
    dataLoad: when("Reads that data in the new member's pod, before its server starts."),
    availableProbe: refused('use a readiness probe or `available.withRole`'),
    readonly: refused(),
    readwrite: refused(),
  })
  .describe('What to run when members come, go and change.');
export type LifecycleActions = z.infer<typeof lifecycleActions>;

const shardingAction = actionFields
  .extend({
    targetShardSelector: z
      .enum(['Any', 'All'])
      .optional()
      .describe('The shards to run in. By default, the one concerned, or else the first.'),
  })
  .superRefine(checkAction);
export type ShardingAction = z.infer<typeof shardingAction>;

export const shardingActions = z
  .strictObject({
    postProvision: shardingAction.optional().describe('Runs once, after the first shards are created.'),
    preTerminate: shardingAction.optional().describe('Has to succeed before the whole sharding is deleted.'),
    shardAdd: shardingAction.optional().describe('Runs for each shard that is added later.'),
    shardRemove: shardingAction
      .optional()
      .describe(
        'Has to succeed before a shard is deleted. A built-in engine needs no command, and takes `timeoutSeconds`, 3600 by default, as its one budget for emptying a shard.',
      ),
  })
  .describe('What happens when shards come and go.');
export type ShardingActions = z.infer<typeof shardingActions>;
