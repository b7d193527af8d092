// Prints objects as kubectl does: in a table, by name, or whole as JSON or YAML.
import { type KubeObject, type Metadata } from '../../api/kind.ts';
import { selectorOf } from '../../api/labels.ts';
import { isDryRun, type ListFlags, type WriteFlags } from '../flags.ts';
import { columns, oneLine } from './text.ts';

export type Columns<T> = Readonly<Record<string, (item: T) => string | number | undefined>>;

export interface Listing<T> {
  /** What there is none of, when the list is empty. */
  readonly plural: string;
  readonly columns: Columns<T>;
  readonly wide?: Columns<T>;
}

export function printLines(lines: readonly string[]): void {
  if (lines.length > 0) process.stdout.write(`${lines.join('\n')}\n`);
}

/** Such as `cluster.apps.kubeblocks.io/orders`, which kubectl takes as an argument. */
export function resourceName({ apiVersion, kind, metadata }: KubeObject): string {
  return `${[kind.toLowerCase(), ...apiVersion.split('/').slice(0, -1)].join('.')}/${metadata.name}`;
}

function withoutManagedFields(object: KubeObject): KubeObject {
  const { managedFields: _, ...metadata }: Metadata & { managedFields?: unknown } = object.metadata;
  return { ...object, metadata };
}

export const listOfObjects = (objects: readonly KubeObject[]) => ({
  apiVersion: 'v1',
  kind: 'List',
  items: objects.map(withoutManagedFields),
});

export async function serialise(value: unknown, format: 'json' | 'yaml'): Promise<string> {
  if (format === 'json') return `${JSON.stringify(value, undefined, 2)}\n`;
  return (await import('./yaml.ts')).toYaml(value);
}

export async function printValue(value: unknown, format: 'json' | 'yaml'): Promise<void> {
  process.stdout.write(await serialise(value, format));
}

export async function printObject(object: KubeObject, format: 'json' | 'yaml' | 'name'): Promise<void> {
  if (format === 'name') return printLines([resourceName(object)]);
  return printValue(withoutManagedFields(object), format);
}

/** A dry run is for reading what would be sent, so it prints YAML unless told otherwise. */
export async function printCreated(object: KubeObject, flags: WriteFlags): Promise<void> {
  const format = flags.output ?? (isDryRun(flags) ? 'yaml' : undefined);
  if (format) await printObject(object, format);
  else printLines([`${resourceName(object)} created`]);
}

/** `namespace` is undefined for a list across all of them. */
export async function printList<T extends KubeObject>(
  items: readonly T[],
  listing: Listing<T>,
  { output, headers, showLabels }: ListFlags,
  namespace: string | undefined,
): Promise<void> {
  if (output === 'json' || output === 'yaml') return printValue(listOfObjects(items), output);
  if (output === 'name') return printLines(items.map(resourceName));
  if (items.length === 0)
    return console.error(`No ${listing.plural} found${namespace ? ` in namespace ${namespace}` : ''}.`);

  const shown: Columns<T> = {
    ...(namespace === undefined && { NAMESPACE: ({ metadata }) => metadata.namespace }),
    NAME: ({ metadata }) => metadata.name,
    ...listing.columns,
    ...(output === 'wide' && listing.wide),
    ...(showLabels && { LABELS: ({ metadata }) => selectorOf(metadata.labels ?? {}) }),
  };
  // An empty cell would shift the fields that a script reads.
  const rows = items.map((item) => Object.values(shown).map((cell) => oneLine(String(cell(item) ?? '')) || '<none>'));
  printLines(columns(headers ? [Object.keys(shown), ...rows] : rows));
}
