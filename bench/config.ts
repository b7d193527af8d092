// Times the editors, the schema checks and the templates at a usual size and at ten times that. Linear work takes ten times as long.
import { checkChanges } from '../src/config/change.ts';
import { editConfig, type FileFormat } from '../src/config/edit.ts';
import { loadSchema, type SchemaSource } from '../src/config/schema.ts';
import { renderTemplate } from '../src/config/templates/render.ts';

/** About as many as a MySQL or PostgreSQL schema declares. */
const USUAL_KEYS = 500;
const WARM_UPS = 2;
const REPEATS = 9;

interface Layout {
  readonly name: string;
  readonly format: FileFormat['format'];
  readonly prefix?: string;
  readonly around?: readonly [string, string];
  readonly entry: (key: string) => string;
}

const REMARK = 'What the setting does, in a line of the usual length.';
const assignment = (key: string): string => `# ${REMARK}\n${key}=1\n`;

const LAYOUTS: readonly Layout[] = [
  { name: 'properties', format: 'properties', entry: assignment },
  { name: 'dotenv', format: 'dotenv', entry: assignment },
  { name: 'INI', format: 'ini', prefix: 'main.', around: ['[main]\n', ''], entry: assignment },
  { name: 'TOML', format: 'toml', prefix: 'main.', around: ['[main]\n', ''], entry: assignment },
  { name: 'redis.conf', format: 'redis', entry: (key) => `# ${REMARK}\n${key} 1\n` },
  {
    name: 'YAML',
    format: 'yaml',
    prefix: 'main.',
    around: ['main:\n', ''],
    entry: (key) => `  # ${REMARK}\n  ${key}: 1\n`,
  },
  { name: 'JSON', format: 'json', around: ['{\n', '  "last": 1\n}\n'], entry: (key) => `  "${key}": 1,\n` },
  {
    name: 'nested XML',
    format: 'xml',
    prefix: 'main.',
    around: ['<main>\n', '</main>\n'],
    entry: (key) => `  <!-- ${REMARK} -->\n  <${key}>1</${key}>\n`,
  },
  {
    name: 'Hadoop XML',
    format: 'xml',
    around: ['<configuration>\n', '</configuration>\n'],
    entry: (key) => `  <property>\n    <name>${key}</name>\n    <value>1</value>\n  </property>\n`,
  },
];

const keysOf = (count: number): string[] => Array.from({ length: count }, (_, index) => `setting_${index}`);

/** The changes grow with the file: of every fifty keys one is set, one removed and one added. */
function editing({ format, prefix = '', around: [head, foot] = ['', ''], entry }: Layout, count: number): () => void {
  const text = head + keysOf(count).map(entry).join('') + foot;
  const changes: Record<string, string | null> = {};
  for (let index = 0; index < count; index += 50) {
    changes[`${prefix}setting_${index}`] = '2';
    changes[`${prefix}setting_${index + 1}`] = null;
    changes[`${prefix}added_${index}`] = '3';
  }
  return () => editConfig(text, { format }, changes);
}

function cueSchema(keys: readonly string[]): SchemaSource {
  const fields = keys.map((key) => `  // ${REMARK}\n  ${key}?: int & >=0 & <=65535 | *1\n`);
  return { cue: `#Parameters: {\n${fields.join('')}  ...\n}\n` };
}

function jsonSchema(keys: readonly string[]): SchemaSource {
  const field = (index: number) => ({
    type: 'integer',
    minimum: 0,
    maximum: 10 + index,
    default: 1,
    description: REMARK,
  });
  return { jsonSchema: { properties: Object.fromEntries(keys.map((key, index) => [key, field(index)])) } };
}

function checking(sourceOf: (keys: readonly string[]) => SchemaSource, count: number): () => void {
  const keys = keysOf(count);
  const source = sourceOf(keys);
  const changes = Object.fromEntries(keys.map((key) => [key, '2']));
  return () => {
    const [problem] = checkChanges(changes, { schema: loadSchema(source) });
    if (problem) throw new Error(`the benchmark's own change was refused: ${problem}`);
  };
}

/** Each key is a variable behind a condition, and there is a loop over a member for every five keys. */
function rendering(count: number): () => void {
  const keys = keysOf(count);
  const settings = keys.map((key) => `# ${REMARK}\n{{- if .${key} }}\n${key}={{ mul (atoi .${key}) 2 }}\n{{- end }}\n`);
  const loop = '{{ range $i, $host := splitList "," .MEMBERS }}{{ printf "server.%d=%s" $i $host }}\n{{ end }}';
  const data = { ...Object.fromEntries(keys.map((key) => [key, '1'])), MEMBERS: keysOf(count / 5).join() };
  let round = 0;
  // A source that was seen before would not be parsed again.
  return () => renderTemplate('bench', `# ${round++}\n${settings.join('')}${loop}`, data);
}

function timeMs(work: () => void): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const median = (times: readonly number[]): number =>
  times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)] ?? NaN;

export async function measureConfig(): Promise<{ work: string; usualMs: number; tenfoldMs: number }[]> {
  const works = [
    ...LAYOUTS.map((layout) => ({ work: `Edit ${layout.name}`, prepare: (count: number) => editing(layout, count) })),
    { work: 'Load a CUE schema and check every key', prepare: (count: number) => checking(cueSchema, count) },
    { work: 'Load a JSON Schema and check every key', prepare: (count: number) => checking(jsonSchema, count) },
    { work: 'Parse and render a template', prepare: rendering },
  ];
  return works.map(({ work, prepare }) => {
    const [usual, tenfold] = [prepare(USUAL_KEYS), prepare(10 * USUAL_KEYS)];
    // The sizes take turns, after a warm-up, so that compilation and other load weigh on both alike.
    const rounds = Array.from({ length: WARM_UPS + REPEATS }, () => [timeMs(usual), timeMs(tenfold)] as const).slice(
      WARM_UPS,
    );
    return { work, usualMs: median(rounds.map(([ms]) => ms)), tenfoldMs: median(rounds.map(([, ms]) => ms)) };
  });
}
