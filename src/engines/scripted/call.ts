// What one call of an action is given, where it runs, and what may be said of its failure. Pure.
import { type Action, selectorOf } from '../../api/actions.ts';
import type { Pod } from '../../api/core.ts';
import { isReady } from '../../api/pod-state.ts';
import { lastWords, type Variables } from '../../kube/shell.ts';
import type { Call, Group, Member, View } from '../engine.ts';
import { containerFor, hiddenName, layoutOf, runningIn } from './pod.ts';
import type { Environment } from './shell.ts';

export interface Scene {
  readonly group: Group;
  readonly view: View;
}

export type Target = Member & { readonly pod: Pod };

/** The action ran, and said no. */
export class ActionFailed extends Error {}

export const commandOf = ({ exec }: Action): string[] => [...(exec?.command ?? []), ...(exec?.args ?? [])];

/** From weakest to strongest: the present `vars`, the pod's own `env`, the actions' `env`, and the call's variables. */
export function environmentOf({ variables = {} }: Group, pod: Pod, runtime: Variables = {}): Environment {
  const { env, fixed } = layoutOf(pod);
  const fresh = Object.entries(variables).filter(([name]) => !fixed.includes(name) && !env.includes(name));
  return {
    aliases: Object.fromEntries(env.map((name) => [name, hiddenName(name)])),
    values: { ...Object.fromEntries(fresh), ...runtime },
  };
}

export function canRun(member: Member, { name, action }: Call): member is Target {
  const { pod } = member;
  if (!pod || pod.metadata.deletionTimestamp) return false;
  return action.http ? Boolean(pod.status?.podIP) : runningIn(pod, containerFor(pod, name, action)) !== undefined;
}

function unmetPrecondition({ group, view }: Scene, { name, action, subject }: Call): string | undefined {
  const { preCondition = 'Immediately' } = action;
  if (preCondition === 'Immediately') return undefined;
  // Any other action is part of a change, during which the Cluster cannot be Running.
  if (preCondition === 'ClusterReady' && name === 'postProvision' && !group.isClusterRunning)
    return 'the Cluster to be Running';
  const isFit = (member: Member) =>
    preCondition === 'RuntimeReady' ? isReady(member.pod) : view.members.get(member.name)?.serving;
  const unfit = group.members.find(
    (member) =>
      member.fate !== 'leave' && !isFit(member) && (preCondition === 'RuntimeReady' || member.name !== subject),
  );
  return unfit && `${unfit.name} to be ready`;
}

function selected({ group: { members }, view }: Scene, call: Call): Member[] | string {
  const { targetPodSelector = call.subject ? undefined : (call.defaultSelector ?? 'Any'), matchingKey = '' } =
    selectorOf(call.action);
  const staying = members.filter(({ fate, name }) => fate !== 'leave' || name === call.subject);
  switch (targetPodSelector) {
    case undefined:
      return members.filter(({ name }) => name === call.subject);
    case 'All':
      // A member that is down reads its files when it starts.
      return call.files ? staying.filter((member) => canRun(member, call)) : staying;
    case 'Any': {
      const rank = ({ name }: Member) => (view.members.get(name)?.serving ? 0 : 2) + Number(name === call.subject);
      const [best] = members.filter((member) => canRun(member, call)).toSorted((a, b) => rank(a) - rank(b));
      return best ? [best] : 'a member to start';
    }
    case 'Role': {
      const holders = members.filter(({ name }) => view.members.get(name)?.role === matchingKey.toLowerCase());
      return holders.length > 0 ? holders : `a member with the role ${matchingKey}`;
    }
    case 'Ordinal': {
      const found = members.filter(({ ordinal }) => ordinal === Number(matchingKey));
      return found.length === 1 ? found : `exactly one member with the ordinal ${matchingKey}`;
    }
  }
}

/** The members to run in, or what has to be waited for. */
export function targetsOf(scene: Scene, call: Call): Target[] | string {
  const members = unmetPrecondition(scene, call) ?? selected(scene, call);
  if (typeof members === 'string') return members;
  const idle = members.find((member) => !canRun(member, call));
  return idle ? `${idle.name} to start` : members.filter((member) => canRun(member, call));
}

/** The last words of a script, without any password that the group or its peers know. */
export function lastWordsOf(output: string, group: Group): string {
  const groups = [group, ...group.peers.flatMap(({ heard }) => heard?.group ?? [])];
  const secrets = groups
    .flatMap(({ accounts, references = {} }) => [...Object.values(accounts), ...Object.values(references)])
    .flatMap(({ password }) => password || []);
  return lastWords(output, secrets);
}

export function describeExit(code: number, seconds: number, output: string, group: Group): string {
  const words = lastWordsOf(output, group);
  const end = code === 124 && seconds > 0 ? `was killed after ${seconds} s` : `exited with code ${code}`;
  return words ? `${end}: ${words}` : end;
}
