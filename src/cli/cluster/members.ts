// `keelson cluster connect` and `logs`, which each reach into one member's pod.
import { pipeline } from 'node:stream/promises';
import { Pod } from '../../api/core.ts';
import type { ComponentDefinition } from '../../api/kinds.ts';
import { isRunning } from '../../api/pod-state.ts';
import { engineOf } from '../../engines/engines.ts';
import { exec } from '../../kube/exec.ts';
import type { TargetFlags } from '../flags.ts';
import { type Instance, instanceNamed, instancesOf, partNamed } from './parts.ts';
import { headlineOf } from './picture.ts';
import { openSession } from './session.ts';
import { definitionOf, leadersOf, type Survey, survey } from './survey.ts';

export interface MemberFlags extends TargetFlags {
  readonly instance?: string;
  readonly component?: string;
}

export interface LogFlags extends MemberFlags {
  readonly container?: string;
  readonly follow?: boolean;
  readonly previous?: boolean;
  readonly tail?: number;
  /** In seconds. */
  readonly since?: number;
}

/** The one that was named, or a leader, or one that serves, or any. */
export function pickMember(found: Survey, { instance, component }: MemberFlags): Instance | undefined {
  const parts = component === undefined ? found.parts : [partNamed(found.parts, component)];
  if (instance !== undefined) return instanceNamed(parts, instance);
  const instances = instancesOf(parts);
  return leadersOf(found, parts)[0] ?? instances.find(({ member }) => member.serving) ?? instances[0];
}

/** The component through which clients reach the others, if there is one. */
function entranceOf(found: Survey): string | undefined {
  const isEntrance = (definition?: ComponentDefinition) => definition && engineOf(definition)?.isEntrance;
  return found.parts.find(({ components }) => isEntrance(definitionOf(found, components[0])))?.name;
}

async function reach(name: string, flags: MemberFlags, prefer?: typeof entranceOf) {
  const session = await openSession(flags);
  const { client, namespace } = session;
  const found = await survey(session, name);
  const instance = pickMember(found, flags.instance ? flags : { component: flags.component ?? prefer?.(found) });
  const pod = instance && (await client.get(Pod, { namespace, name: instance.member.name }));
  if (!instance || !pod)
    throw new Error(`${instance?.member.name ?? name} has no pod; the Cluster is ${headlineOf(found.cluster)}`);
  const title = [instance.member.name, instance.member.role].filter(Boolean).join(', the ');
  return { session, pod, title, definition: definitionOf(found, instance.component) };
}

export async function logs(name: string, flags: LogFlags): Promise<void> {
  const { session, pod, title } = await reach(name, flags);
  const { container = pod.spec?.containers[0]?.name, follow, previous, tail, since: sinceSeconds } = flags;
  if (flags.instance === undefined) console.error(`The log of ${title}. Choose another with --instance.`);
  const tailLines = tail === Infinity ? undefined : tail;
  const log = await session.client.logs(pod.metadata, { container, follow, previous, tailLines, sinceSeconds });
  await pipeline(log, process.stdout, { end: false });
}

export async function connect(name: string, words: readonly string[], flags: MemberFlags): Promise<void> {
  const { session, pod, title, definition } = await reach(name, flags, entranceOf);
  const command = definition && engineOf(definition)?.client?.(words);
  if (!command) {
    const shell = `${session.kubectl(`exec -it ${pod.metadata.name}`)} -- sh`;
    throw new Error(`Keelson knows no client for this engine; open a shell instead: ${shell}`);
  }
  if (!isRunning(pod))
    throw new Error(`${pod.metadata.name} is not running; see: ${session.suggest(`describe ${name}`)}`);

  const { stdin, stdout, stderr } = process;
  const tty = stdin.isTTY && stdout.isTTY;
  if (tty && words.length === 0) console.error(`Connecting to ${title}. Ctrl-D leaves.`);
  const container = pod.spec?.containers[0]?.name;
  try {
    if (tty) stdin.setRawMode(true);
    process.exitCode = await exec(session.client, pod.metadata, { container, command, stdin, stdout, stderr, tty });
  } finally {
    if (tty) stdin.setRawMode(false);
    stdin.destroy();
  }
}
