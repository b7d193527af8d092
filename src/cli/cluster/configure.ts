// `keelson cluster configure` and `edit-config`, which both end in a Reconfiguring request.
import { messageOf } from '../../api/problems.ts';
import type { Parameters } from '../../engines/engine.ts';
import { isDryRun } from '../flags.ts';
import { readSource } from '../manifest-files.ts';
import { confirm, requireTerminal } from '../terminal/confirm.ts';
import { edit } from '../terminal/editor.ts';
import { shellWord } from '../terminal/text.ts';
import { lossOnRestart } from './loss.ts';
import { type OperationFlags, submit } from './operate.ts';
import { namedOrOnly } from './parts.ts';
import { changesTo, previewOf } from './preview.ts';
import { openSession } from './session.ts';
import { type FileFlags, firstFile, type LiveFile, readSettings } from './settings.ts';
import { survey } from './survey.ts';

export interface ConfigureFlags extends OperationFlags, FileFlags {
  readonly set?: Readonly<Record<string, string>>;
  readonly unset?: readonly string[];
  readonly localFile?: string;
  readonly replace?: boolean;
}

const isApproved = (flags: ConfigureFlags): boolean => Boolean(flags.autoApprove) || isDryRun(flags);

export async function configure(name: string, flags: ConfigureFlags): Promise<void> {
  const { set = {}, unset = [], localFile, replace = false } = flags;
  if (!flags.set && !flags.unset && localFile === undefined)
    throw new Error('give --set KEY=VALUE, --unset KEY or --local-file PATH');
  if (replace && localFile === undefined) throw new Error('--replace needs --local-file');
  const both = unset.find((key) => Object.hasOwn(set, key));
  if (both) throw new Error(`${both} is given to both --set and --unset`);

  const { file, request } = await prepare(name, flags);
  const fromFile = localFile === undefined ? {} : await changesIn(localFile, file, replace);
  // Only a file that replaces changes keys that the user has not named.
  await request({ ...fromFile, ...set, ...Object.fromEntries(unset.map((key) => [key, null])) }, replace);
}

export async function editConfiguration(name: string, flags: ConfigureFlags): Promise<void> {
  if (!isApproved(flags)) requireTerminal();
  const { file, request, again } = await prepare(name, flags);
  if (flags.localFile !== undefined)
    return request(await changesIn(flags.localFile, file, flags.replace ?? false), true);

  const draft = await edit(file.rules.fileName, file.text);
  try {
    await request(await changesIn(draft.path, file, true), true);
  } catch (cause) {
    throw new Error(`${messageOf(cause)}\nYour edit is kept in ${draft.path}. To send it:\n  ${again(draft.path)}`, {
      cause,
    });
  }
  await draft.discard();
}

async function changesIn(path: string, file: LiveFile, replace: boolean): Promise<Parameters> {
  const source = await readSource(path);
  try {
    return changesTo(file, source.text, replace);
  } catch (cause) {
    throw new Error(`${source.file}: ${messageOf(cause)}`, { cause });
  }
}

async function prepare(name: string, flags: ConfigureFlags) {
  const session = await openSession(flags);
  const found = await survey(session, name);
  const all = await readSettings(session, found, flags);
  const parts = namedOrOnly(
    all.map(({ part }) => part),
    flags.components,
  );
  const file = firstFile(all, flags);

  async function request(wanted: Parameters, asks: boolean): Promise<void> {
    const previews = all
      .map((settings) => ({ part: settings.part, ...previewOf(settings, wanted, flags) }))
      .filter(({ changes }) => Object.keys(changes).length > 0);
    if (previews.length === 0) return console.error('No value differs from the one in force, so nothing was changed.');
    console.error(previews.flatMap(({ lines }) => lines).join('\n'));
    const loss = lossOnRestart(
      found,
      previews.filter(({ restarts }) => restarts).map(({ part }) => part),
    );
    if (loss) console.error(loss);
    if (asks || loss) await confirm('Apply it?', { autoApprove: isApproved(flags) });
    const reconfigures = previews.map(({ part, changes }) => ({
      componentName: part.name,
      parameters: Object.entries(changes).map(([key, value]) => ({ key, value: value ?? undefined })),
    }));
    await submit(session, found.cluster, { spec: { type: 'Reconfiguring', reconfigures } }, flags);
  }
  const target = `--components ${parts.map((part) => part.name).join(',')} --config-file ${file.rules.fileName}`;
  const again = (path: string) =>
    session.suggest(`edit-config ${name} ${target} --replace --local-file ${shellWord(path)}`);
  return { file, request, again };
}
