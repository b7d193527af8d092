// Gives a new member its data: one pod's dump flows through the operator into the init container where the other waits.
import { Transform } from 'node:stream';
import { isDefined } from '../../api/actions.ts';
import type { PodAccess } from '../../kube/pod-access.ts';
import { Excerpt } from '../../kube/shell.ts';
import { type Call, done, type Member, type Move, wait } from '../engine.ts';
import { canRun, type Scene, type Target, targetsOf } from './call.ts';
import { streamJob } from './job.ts';
import { withStanding } from './ledger.ts';
import { cancel } from './perform.ts';
import { LOADED, LOADER } from './pod.ts';
import type { Runner } from './runner.ts';
import { actionsOf } from './tasks.ts';

const RELEASE_MS = 30_000;
const SILENCE_MINUTES = 30;

export const transferMessage = ({ name }: Member): string => `Copying the data to ${name}`;

export function transferTo(access: PodAccess, runner: Runner, scene: Scene, member: Member): Move {
  const { group, view } = scene;
  const { dataDump, dataLoad } = actionsOf(group);
  if (!isDefined(dataDump) || !isDefined(dataLoad)) return done;
  const variables = { KB_TARGET_POD_NAME: member.name };
  const load = { name: 'dataLoad', action: dataLoad, variables };
  const dump = { name: 'dataDump', action: dataDump, variables };
  if (!canRun(member, load)) return wait(`Waiting for ${member.name} to start`);
  const serving = group.members.filter(({ name }) => view.members.get(name)?.serving);
  const sources = targetsOf({ view, group: { ...group, members: serving } }, dump);
  const [source] = typeof sources === 'string' ? [] : sources;
  if (!source) return wait(`${member.name} is waiting for a member that can give it the data`);

  async function copy(from: Target, to: Target, signal: AbortSignal): Promise<void> {
    const failing = new AbortController();
    // How long a copy takes depends on the data, so only a definition's own limit applies.
    const jobOf = (call: Call, target: Target) => ({
      access,
      group,
      call,
      target,
      seconds: Math.max(call.action.timeoutSeconds ?? 0, 0),
      signal: AbortSignal.any([signal, failing.signal]),
    });
    const [giving, taking] = [jobOf(dump, from), jobOf(load, to)];
    const stalled = new Error(`no data has moved for ${SILENCE_MINUTES} minutes`);
    const silence = setTimeout(() => failing.abort(stalled), SILENCE_MINUTES * 60_000);
    const data = new Transform({
      transform(chunk: Buffer, _encoding, next) {
        silence.refresh();
        next(null, chunk);
      },
    });
    // What the load does after the last byte, such as building indexes, is no stall.
    data.once('end', () => clearTimeout(silence));
    try {
      await Promise.all([streamJob(giving, data).then(() => data.end()), streamJob(taking, new Excerpt(), data)]);
    } catch (error) {
      failing.abort();
      await Promise.allSettled([cancel(giving), cancel(taking)]);
      throw error;
    } finally {
      clearTimeout(silence);
    }
    runner.note(withStanding(member.name, 'loaded'));
  }
  const message = transferMessage(member);
  const run = () => runner.attend(message, true, (signal) => copy(source, member, signal));
  return { kind: 'step', reason: 'DataLoad', message, run };
}

/** Lets a pod's server start. This comes after the load is on record, so a server never starts on half of its data. */
export async function release(access: PodAccess, { pod }: Target): Promise<void> {
  const command = ['sh', '-c', `: >${LOADED}`];
  await access.exec(pod, { container: LOADER, command, signal: AbortSignal.timeout(RELEASE_MS) });
}
