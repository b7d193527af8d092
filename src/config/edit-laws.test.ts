// Properties that hold for every format, on generated files whose expected bytes are known without the editor.
import * as fc from 'fast-check';
import { parse as parseYaml } from 'yaml';
import { describe, expect, test } from 'vitest';
import { editConfig, readConfig } from './edit.ts';
import { ConfigError } from './error.ts';

const RUNS = { seed: 1848, numRuns: 300 };

const lines = (comment, line, rest = {}) => ({ head: [], foot: [], prefix: '', repeats: true, comment, line, ...rest });
const LAYOUTS = {
  properties: lines('# k0=1', (key, value, pad) => `${pad}${key}${pad}=${pad}${value}`),
  'props-plus': lines('! k0=1', (key, value, pad) => `${key}:${pad}${value}`),
  'props-ultra': lines('# k0=1', (key, value) => `--${key}=${value}`, { prefix: '--' }),
  dotenv: lines('# k0=1', (key, value, pad) => `${pad && 'export '}${key}=${value}${pad && ' # remark'}`),
  redis: lines('# k0 1', (key, value, pad) => `${pad}${key} ${pad}${value}${pad}`),
  ini: lines('; k0=1', (key, value, pad) => `${key}${pad}=${pad}${value}${pad && ' ; remark'}`, {
    head: ['[main]'],
    foot: ['[other]', 'k0=0'],
    prefix: 'main.',
  }),
  toml: lines('# k0 = 1', (key, value, pad) => `${pad}${key}${pad}=${pad}${value}${pad && ' # remark'}`, {
    head: ['[main]'],
    foot: ['[other]', 'k0 = 1_000'],
    prefix: 'main.',
    repeats: false,
  }),
  yaml: lines('  # k0: 1', (key, value, pad) => `  ${key}: ${pad}${value}${pad && ' # remark'}`, {
    head: ['---', 'main:', '  first: 0755'],
    foot: ['other: [1,  2]'],
    prefix: 'main.',
  }),
  json: lines('  // "k0": 1', (key, value, pad) => `  "${key}"${pad}:${pad}${value},`, {
    head: ['{ "main": {'],
    foot: ['  "last": 1.0', '} }'],
    prefix: 'main.',
  }),
  hadoop: lines(
    '<!-- k0 😀 -->',
    (key, value, pad) => `  <property><name>${key}</name>${pad}<value>${value}</value></property>`,
    {
      format: 'xml',
      head: ["<?xml version='1.0'?>", '<?xml-stylesheet href="a.xsl"?>', '<configuration>'],
      foot: ['</configuration>'],
    },
  ),
  xml: lines('<!-- k0 😀 -->', (key, value, pad) => `  <${key}${pad}>${pad}${value}${pad}</${key}>`, {
    head: ['<main>', "  <first  a='&#49;' />"],
    foot: ['</main>'],
    prefix: 'main.',
    repeats: false,
  }),
};

const number = fc.nat().map(String);
const row = fc.record({
  key: fc.nat(7).map((index) => `k${index}`),
  value: number,
  pad: fc.constantFrom('', ' ', '  '),
  above: fc.constantFrom('nothing', 'comment', 'blank'),
});
const awkward = fc.string({
  unit: fc.oneof(
    fc.constantFrom(...'\n\r\t "\'\\#;:=[]{},<>&*!|$`%-.@a1\u0085\u2028\u00a0'.split(''), ']]>', 'null'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  ),
  maxLength: 6,
});

describe.each(Object.entries(LAYOUTS))('%s', (name, layout) => {
  const format = { format: layout.format ?? name };
  const files = fc.record({
    rows: layout.repeats
      ? fc.array(row, { minLength: 1 })
      : fc.uniqueArray(row, { minLength: 1, selector: ({ key }) => key }),
    mark: fc.constantFrom('', '\uFEFF'),
    newline: fc.constantFrom('\n', '\r\n'),
    endsLine: fc.boolean(),
  });
  /** A row whose value is null leaves what was above it. */
  const write = ({ rows, mark, newline, endsLine }) => {
    const body = rows.flatMap(({ key, value, pad, above }) => [
      ...{ nothing: [], comment: [layout.comment], blank: [''] }[above],
      ...(value === null ? [] : [layout.line(key, value, pad)]),
    ]);
    return mark + [...layout.head, ...body, layout.comment, ...layout.foot].join(newline) + (endsLine ? newline : '');
  };

  test('setting and removing keys changes their bytes and no others', async () => {
    const plans = fc.array(fc.tuple(fc.nat(), fc.option(number)));
    const property = fc.property(files, plans, (file, plan) => {
      const changes = new Map(plan.map(([index, value]) => [file.rows[index % file.rows.length].key, value]));
      const rows = file.rows.map((each, index) => {
        const value = changes.get(each.key);
        const inForce = index === file.rows.findLastIndex(({ key }) => key === each.key);
        return value === null || (value !== undefined && inForce) ? { ...each, value } : each;
      });
      const prefixed = Object.fromEntries([...changes].map(([key, value]) => [layout.prefix + key, value]));
      expect(editConfig(write(file), format, prefixed)).toBe(write({ ...file, rows }));
    });
    await fc.assert(property, RUNS);
  });

  test("adding a key only inserts, with the file's line ends, and removing it restores the file", async () => {
    const property = fc.property(files, number, (file, value) => {
      const [text, key] = [write(file), `${layout.prefix}added`];
      const edited = editConfig(text, format, { [key]: value });
      let same = 0;
      while (same < text.length && text[same] === edited[same]) same++;
      expect(edited.endsWith(text.slice(same))).toBe(true);
      expect(edited.replaceAll(file.newline, '')).not.toMatch(/[\r\n]/);
      expect(readConfig(edited, format).get(key)).toBe(value);
      expect(editConfig(edited, format, { [key]: null })).toBe(text);
    });
    await fc.assert(property, RUNS);
  });

  test('a byte-order mark, CRLF and blank lines do not change what is read', async () => {
    const property = fc.property(files, (file) => {
      const rows = file.rows.map((each) => ({ ...each, above: 'nothing' }));
      const clean = write({ rows, mark: '', newline: '\n', endsLine: true });
      expect(readConfig(write(file), format)).toEqual(readConfig(clean, format));
    });
    await fc.assert(property, RUNS);
  });

  test('any value reads back as it was given, unless the format cannot hold it', async () => {
    const property = fc.property(files, fc.boolean(), awkward, (file, isNew, value) => {
      fc.pre(!/^\[.*\]/s.test(value));
      const [text, key] = [write(file), layout.prefix + (isNew ? 'added' : file.rows[0].key)];
      const edited = attempt(() => editConfig(text, format, { [key]: value }));
      if (edited instanceof ConfigError) {
        expect(edited.message).toMatch(/INI value|XML cannot hold control|is not text/);
        return;
      }
      expect(readConfig(edited, format)).toEqual(readConfig(text, format).set(key, value));
      if (name === 'yaml')
        expect(parseYaml(edited, { schema: 'failsafe', uniqueKeys: false }).main[key.slice(5)]).toBe(value);
    });
    await fc.assert(property, { ...RUNS, numRuns: 1000 });
  });

  test('any key adds one setting or is refused', async () => {
    const property = fc.property(files, awkward, (file, key) => {
      const text = write(file);
      const edited = attempt(() => editConfig(text, format, { [`${layout.prefix}x${key}`]: '1' }));
      if (edited instanceof ConfigError) return;
      const before = readConfig(text, format);
      expect(
        [...readConfig(edited, format)].filter(([each, value]) => before.get(each) !== value && value !== ''),
      ).toHaveLength(1);
    });
    await fc.assert(property, RUNS);
  });

  test('a damaged file is read or refused, and never crashes the reader', async () => {
    const property = fc.property(files, fc.nat(), awkward, (file, at, junk) => {
      const text = write(file);
      const damaged = text.slice(0, at % text.length) + junk + text.slice((at % text.length) + 1);
      const result = attempt(() => editConfig(damaged, format, { [`${layout.prefix}k0`]: '1' }));
      if (typeof result === 'string') expect(readConfig(result, format).get(`${layout.prefix}k0`)).toBe('1');
    });
    await fc.assert(property, RUNS);
  });
});

function attempt(action) {
  try {
    return action();
  } catch (error) {
    if (error instanceof ConfigError) return error;
    throw error;
  }
}
