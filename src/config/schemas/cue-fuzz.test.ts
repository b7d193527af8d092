import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConfigError } from '../error.ts';
import { loadSchema } from '../schema.ts';

const SAMPLE = `#Switch : string & =~ "(?i)^(on|off)$" \n #Server : { \n "a.b" ? : int & >= 1000 & <= 60000 | * 30000 \n
mode ? : string & "fast" | * "safe" \n ratio ? : float & > 0.5 & != 1 \n size ? : uint64 @storeResource(8KB) \n
jit ? : #Switch \n hosts ? : [ ... string ] | * [ "a" ] \n log : file : { size ? : ( int | bool ) , ... } \n
profiles : [ string ] : { threads ? : int } \n } \n configuration : #Server & { }`.split(' ');

const STRAYS = [
  '#Server',
  '_',
  '_|_',
  '"',
  '"""',
  '\\',
  '//',
  '@x(',
  '-',
  '1e999',
  '0x',
  '9'.repeat(30),
  '=~',
  '"("',
  'null',
];
const KEYS = ['a.b', 'mode', 'ratio', 'size', 'jit', 'hosts', 'log.file.size', 'profiles.x.threads', '__proto__'];

/** Each edit drops up to two words at some place, and puts others there. */
const edit = fc.tuple(
  fc.nat(SAMPLE.length),
  fc.nat(2),
  fc.array(fc.constantFrom(...SAMPLE, ...STRAYS), { maxLength: 2 }),
);
const damaged = fc
  .array(edit, { maxLength: 4 })
  .map((edits) =>
    edits.reduce((words, [at, dropped, added]) => words.toSpliced(at, dropped, ...added), SAMPLE).join(' '),
  );

test('a damaged schema is refused with a reason, or gives a verdict on every value', async () => {
  let loaded = 0;
  const property = fc.property(damaged, fc.string(), (cue, value) => {
    let schema;
    try {
      schema = loadSchema({ cue });
    } catch (error) {
      return error instanceof ConfigError;
    }
    loaded++;
    return KEYS.every((key) => (schema.check(key, value) ?? key).startsWith(key));
  });
  const numRuns = process.env.KEELSON_TEST_LONG ? 100_000 : 1000;
  await fc.assert(property, { seed: Number(process.env.KEELSON_TEST_SEED ?? 1), numRuns });
  expect(loaded).toBeGreaterThan(numRuns / 10);
});
