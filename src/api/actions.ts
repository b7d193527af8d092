// The commands and requests through which an addon's definition takes part in the life of its members and shards.
import * as z from 'zod';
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
export const isDefined = <T extends Action>(action: T | undefined): action is T =>
  Boolean(action?.exec ?? action?.http);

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
    initialDelaySeconds: count("The wait after the container's start."),
    periodSeconds: count('The pause between probes; 60 by default, and less while a change is under way.'),
    successThreshold: count('How many equal answers in a row make a role; 1 by default.'),
    failureThreshold: count('How many failures in a row make the role unknown; 1 by default.'),
  })
  .superRefine(checkAction)
  .refine(({ nonBlocking }) => !nonBlocking, {
    path: ['nonBlocking'],
    message: 'a probe runs in the background already',
  });
export type Probe = z.infer<typeof probe>;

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
  .superRefine(({ dataDump, dataLoad }, context) => {
    const report = (name: string, message: string) => context.addIssue({ code: 'custom', path: [name], message });
    if (isDefined(dataLoad) && !isDefined(dataDump)) report('dataLoad', 'needs a dataDump action to read from');
    for (const [name, stream] of Object.entries({ dataDump, dataLoad }))
      if (stream?.http ?? stream?.nonBlocking)
        report(name, 'streams its data, so it must be a command that is not detached');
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

const DEFAULT_SECONDS = 30;

/** Zero stands for no limit. */
export const secondsOf = ({ timeoutSeconds }: Action): number => Math.max(timeoutSeconds || DEFAULT_SECONDS, 0);

/** Whether a detached action that began at this time has used up its budget. */
export function isOverdue(detached: Action, since: number): boolean {
  return secondsOf(detached) > 0 && Date.now() - since >= secondsOf(detached) * 1000;
}

/** The parts of a ComponentDefinition that concern its actions. */
interface Scripted {
  readonly lifecycleActions?: LifecycleActions;
  readonly configs?: readonly { readonly name: string; readonly reconfigure?: Action }[];
  readonly roles?: readonly { name: string; isExclusive?: boolean; updatePriority?: number }[];
}

/** Every action that a component's pods run, under the name that its calls go by. */
export function namedActions({ lifecycleActions, configs = [] }: Scripted, ofSharding: ShardingActions = {}) {
  const { availableProbe: _probe, readonly: _readonly, readwrite: _readwrite, ...own } = lifecycleActions ?? {};
  // Sorted, since the API server and a file may order the same fields differently.
  return [
    ...Object.entries(own),
    ...configs.map(({ name, reconfigure }) => [`reconfigure/${name}`, reconfigure] as const),
    ...Object.entries(ofSharding).map(([name, one]) => [`${name}/sharding`, one] as const),
  ]
    .filter((entry): entry is [string, Action] => isDefined(entry[1] as Action | undefined))
    .toSorted(([a], [b]) => (a < b ? -1 : 1));
}

/** The exclusive roles. Some charts that can switch over mark none, and then it is the one that is updated last. */
export function leadingRoles({ roles = [], lifecycleActions }: Scripted): string[] {
  const exclusive = roles.filter(({ isExclusive }) => isExclusive);
  const last = roles.toSorted((a, b) => (b.updatePriority ?? 0) - (a.updatePriority ?? 0)).slice(0, 1);
  return (exclusive.length === 0 && isDefined(lifecycleActions?.switchover) ? last : exclusive).map(({ name }) => name);
}

/** A sharding's actions, unless none has a command or a request. */
export function scriptedActionsOf({ lifecycleActions: actions }: { lifecycleActions?: ShardingActions }) {
  return Object.values(actions ?? {}).some(isDefined) ? actions : undefined;
}
