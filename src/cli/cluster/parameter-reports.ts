// `keelson cluster describe-config` and `explain-config`.
import { readConfig } from '../../config/edit.ts';
import { didYouMean } from '../../config/suggest.ts';
import { isStatic } from '../../controllers/component/parameters.ts';
import type { TargetFlags } from '../flags.ts';
import { printLines, printValue } from '../terminal/print.ts';
import { columns, oneLine, paintPhase, section } from '../terminal/text.ts';
import { instancesOf } from './parts.ts';
import { openSession } from './session.ts';
import { type FileFlags, firstFile, isChosen, type LiveFile, readSettings, type Settings } from './settings.ts';
import { survey } from './survey.ts';

export interface DescribeConfigFlags extends TargetFlags, FileFlags {
  readonly output?: 'json' | 'yaml';
}

export interface ExplainFlags extends TargetFlags, FileFlags {
  readonly param?: string;
  readonly output?: 'json' | 'yaml' | 'wide';
}

async function read(name: string, flags: TargetFlags & FileFlags) {
  const session = await openSession(flags);
  const all = await readSettings(session, await survey(session, name), flags);
  return { all, first: firstFile(all, flags) };
}

const apart = (blocks: readonly (readonly string[])[]): string[] => blocks.flatMap((lines) => ['', ...lines]).slice(1);

export async function describeConfig(name: string, flags: DescribeConfigFlags): Promise<void> {
  const { all, first } = await read(name, flags);
  if (flags.configFile !== undefined) return void process.stdout.write(first.text);
  const reports = all.map((settings) => reportOf(settings, flags));
  if (flags.output) await printValue(reports, flags.output);
  else printLines(apart(reports.map(reportLines)));
}

function reportOf({ part, files, asked, disputed = [], status }: Settings, flags: FileFlags) {
  return {
    component: part.name,
    phase: status?.phase,
    message: status?.message,
    set: asked,
    differsBetweenShards: disputed.length > 0 ? disputed : undefined,
    files: files
      .filter((file) => isChosen(file, flags))
      .map(({ rules, text, format }) => ({
        name: rules.fileName,
        values: Object.fromEntries(readConfig(text, format)),
      })),
    members: instancesOf([part]).map(({ component, member }) => ({
      name: member.name,
      revision: member.configRevision,
      wanted: component.status?.configRevision,
    })),
  };
}

function reportLines({
  component,
  phase,
  message,
  set,
  differsBetweenShards,
  files,
  members,
}: ReturnType<typeof reportOf>): string[] {
  const state = [paintPhase(phase ?? 'Pending'), oneLine(message)].filter(Boolean).join(': ');
  const valueRows = (values: Record<string, string>) =>
    Object.entries(values).map(([key, value]) => [oneLine(key), oneLine(value)]);
  const setRows = Object.entries(set).map(([key, value]) => {
    const inForce = files.map(({ values }) => values[key]).find((found) => found !== undefined) ?? null;
    return [oneLine(key), oneLine(value ?? '(removed)'), inForce === value ? '' : 'not in force'];
  });
  const memberRows = members.map(({ name, revision, wanted }) => {
    if (!revision) return [name, '-', 'has no pod'];
    return [name, revision, revision === wanted ? 'current' : `is to restart on ${wanted}`];
  });
  return [
    ...columns([
      ['Component:', component],
      ['Status:', state],
      ...(differsBetweenShards ? [['Shards differ in:', oneLine(differsBetweenShards.join(', '))]] : []),
    ]),
    ...section('Revision of the parameters that need a restart', columns(memberRows)),
    ...section('Set by you', columns(setRows)),
    ...files.flatMap(({ name, values }) => section(name, columns(valueRows(values)))),
  ];
}

export async function explainConfig(name: string, flags: ExplainFlags): Promise<void> {
  const { param, output } = flags;
  const offered = (await read(name, flags)).all.flatMap((settings) =>
    settings.files.filter((file) => isChosen(file, flags)).flatMap((file) => parametersOf(settings, file)),
  );
  const shown = offered.filter((parameter) => param === undefined || parameter.name === param);
  if (param !== undefined && shown.length === 0)
    throw new Error(
      `no schema describes a parameter "${param}"${didYouMean(
        param,
        offered.map((parameter) => parameter.name),
      )}`,
    );
  if (output === 'json' || output === 'yaml') return printValue(shown, output);
  if (param !== undefined) return printLines(apart(shown.map(detailLines)));

  const hasChoice = new Set(shown.map(({ component }) => component)).size > 1;
  const fields: (keyof Parameter)[] = [
    ...(hasChoice ? (['component'] as const) : []),
    ...(['name', 'value', 'change', 'allowed'] as const),
    ...(output === 'wide' ? (['default', 'file', 'description'] as const) : []),
  ];
  const cell = (text?: string) => {
    const line = oneLine(text) || '-';
    return output === 'wide' || line.length <= 45 ? line : `${line.slice(0, 44)}…`;
  };
  const rows = shown.map((parameter) =>
    fields.map((field) => (field === 'name' ? parameter.name : cell(parameter[field]))),
  );
  printLines(columns([fields.map((field) => field.toUpperCase()), ...rows]));
}

type Parameter = ReturnType<typeof parametersOf>[number];

/** Those that the schema describes, and those that are in the file all the same. */
function parametersOf({ part, files }: Settings, { rules, schema, text, format, defaults }: LiveFile) {
  const [values, initial] = [readConfig(text, format), readConfig(defaults, format)];
  const changeOf = (name: string) => {
    if (rules.immutableParameters?.includes(name)) return 'immutable';
    return isStatic(files, name) ? 'restart' : 'live';
  };
  return [...new Set([...(schema?.parameters.keys() ?? []), ...values.keys()])].toSorted().map((name) => {
    const known = schema?.parameters.get(name);
    return {
      name,
      component: part.name,
      file: rules.fileName,
      value: values.get(name),
      default: initial.get(name) ?? known?.default,
      allowed: known?.allowed,
      change: changeOf(name),
      description: known?.description,
    };
  });
}

function detailLines(parameter: Parameter): string[] {
  const label = (field: string) => `${field.charAt(0).toUpperCase()}${field.slice(1)}:`;
  return columns(Object.entries(parameter).flatMap(([field, text]) => (text ? [[label(field), oneLine(text)]] : [])));
}
