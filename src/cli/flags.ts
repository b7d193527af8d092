// The flags that several commands share with kubectl.
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ConnectOptions } from '../kube/connect.ts';

export interface TargetFlags extends ConnectOptions {
  readonly namespace?: string;
}

export interface ListFlags extends TargetFlags {
  readonly allNamespaces?: boolean;
  readonly selector?: string;
  readonly output?: 'json' | 'yaml' | 'name' | 'wide';
  readonly headers: boolean;
  readonly showLabels?: boolean;
}

export interface DescribeFlags extends TargetFlags {
  readonly watch?: boolean;
  readonly output?: 'json' | 'yaml';
}

export interface WriteFlags extends TargetFlags {
  readonly dryRun?: 'none' | 'client' | 'server';
  readonly output?: 'json' | 'yaml' | 'name';
}

const targetOptions = () => [
  new Option('-n, --namespace <name>', "the namespace (default: the context's)"),
  new Option('--context <name>', 'kubeconfig context (default: the current one)'),
  new Option('--kubeconfig <path>', 'kubeconfig file (default: KUBECONFIG or ~/.kube/config)'),
];

export function withTarget(command: Command): Command {
  for (const option of targetOptions()) command.addOption(option.helpGroup('Kubernetes:'));
  return command;
}

/** Lets `keelson -n demo cluster list` mean what `keelson cluster list -n demo` does. */
export function passTargetDown(group: Command): Command {
  for (const option of targetOptions()) group.addOption(option.hideHelp());
  return group.hook('preAction', (_, command) => {
    for (const [name, value] of Object.entries(group.opts())) {
      const isTaken = command.options.some((option) => option.attributeName() === name);
      if (!isTaken) command.error(`error: ${command.name()} does not take --${name}`);
      command.setOptionValue(name, command.getOptionValue(name) ?? value);
    }
  });
}

export const outputOption = (...formats: string[]): Option =>
  new Option('-o, --output <format>', 'how to print the result').choices(formats);

export const booleanOption = (flag: string, description: string): Option =>
  new Option(`${flag} [boolean]`, description).choices(['true', 'false']).preset('true');

export const dryRunOption = (): Option =>
  new Option('--dry-run [where]', 'print, and change nothing; server also has the API server check its form')
    .choices(['none', 'client', 'server'])
    .preset('client');

export const isDryRun = ({ dryRun = 'none' }: WriteFlags): boolean => dryRun !== 'none';

export function withListFlags(command: Command): Command {
  return command
    .option('-A, --all-namespaces', 'list across all namespaces')
    .option('-l, --selector <labels>', 'list only what has these labels, such as team=search')
    .addOption(outputOption('json', 'yaml', 'name', 'wide'))
    .option('--show-labels', 'add a column of labels')
    .option('--no-headers', 'leave out the headings');
}

export const repeated = (value: string, earlier: readonly string[] = []): string[] => [...earlier, value];

/** An empty list is refused, since a script's unset variable must not widen a command to everything. */
export function names(list: string, earlier: readonly string[] = []): string[] {
  const given = list.split(',').map((name) => name.trim());
  if (given.includes('')) throw new InvalidArgumentError('Give one or more names, separated by commas.');
  return [...new Set([...earlier, ...given])];
}

export function labels(list: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const pairs = names(list).map((pair) => pair.split('='));
  if (pairs.some((pair) => pair.length !== 2 || !pair[0]))
    throw new InvalidArgumentError('Write each label as KEY=VALUE.');
  return { ...earlier, ...Object.fromEntries(pairs) };
}

/** A comma starts a new assignment only where `KEY=` follows it, so that a value can be a list. */
export function assignments(list: string, earlier: Readonly<Record<string, string>> = {}): Record<string, string> {
  const given = new Map(Object.entries(earlier));
  for (const assignment of list.split(/,\s*(?=[\w.-]+=)/)) {
    const [, key, value = ''] = /^([^=]+)=(.*)$/s.exec(assignment) ?? [];
    if (key === undefined) throw new InvalidArgumentError('Write KEY=VALUE.');
    if (given.has(key)) throw new InvalidArgumentError(`${key} is given twice.`);
    given.set(key, value);
  }
  return Object.fromEntries(given);
}

export function wholeNumber(text: string): number {
  if (/^\d{1,9}$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Give a whole number, such as 3.');
}

const SECONDS: Readonly<Record<string, number>> = { h: 3600, m: 60, s: 1 };

/** In seconds. */
export function duration(text: string): number {
  const parts = /^(\d{1,6}[hms])+$|^\d{1,6}$/.test(text) ? [...text.matchAll(/(\d+)([hms]?)/g)] : [];
  const seconds = parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (SECONDS[unit] ?? 1), 0);
  if (seconds > 0) return seconds;
  throw new InvalidArgumentError('Give a duration, such as 90s, 5m or 1h30m.');
}
