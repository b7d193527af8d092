import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConfigError } from '../error.ts';
import { FUNCTIONS } from './functions/functions.ts';
import { renderTemplate } from './render.ts';

const render = (source, data = { PORT: '6379' }, functions) => renderTemplate('my.cnf', source, data, functions);

test.each([
  ['a\r\n\r\n{{ .PROT }}', 'my.cnf, line 3: there is no key "PROT"; did you mean PORT?'],
  ['{{ if false }}\n{{ uper "a" }}{{ end }}', 'my.cnf, line 2: there is no function uper; did you mean upper?'],
  ['\n{{ range .PORT }}', 'my.cnf, line 2: this action has no {{ end }}'],
  ['{{ .PORT\n', 'my.cnf, line 1: this {{ is never closed'],
  ['{{ list 1\n (div 1 0) }}', 'my.cnf, line 2: div: division by zero'],
  ['{{ gt .PORT 0 }}', 'my.cnf, line 1: gt: cannot compare int with string'],
  ['{{ .constructor }}', 'my.cnf, line 1: there is no key "constructor"'],
])('an error gives the file, the line and the cause: %j', (source, message) => {
  expect(() => render(source)).toThrow(message);
});

test.each(['env "HOME"', 'expandenv "$HOME"', 'getHostByName "localhost"'])('%s is withheld', (action) => {
  expect(() => render(`{{ ${action} }}`)).toThrow("cannot read the operator's environment or use the network");
});

test('a value that holds template syntax stays text', () => {
  expect(render('{{ .a }}', { a: '{{ fail "no" }}' })).toBe('{{ fail "no" }}');
});

test('a byte-order mark and CRLF line ends pass through', () => {
  expect(render('\uFEFFa\r\n{{- if true }}\r\nb={{ .PORT }}\r\n{{- end }}\r\n')).toBe('\uFEFFa\r\nb=6379\r\n');
});

test("the caller's data and prototypes are never changed", () => {
  const data = { map: { a: 1n } };
  expect(render('{{ $_ := merge .map (fromJson `{"__proto__":{"b":1}}`) }}{{ set .map "a" 2 }}', data)).toBe(
    'map[__proto__:map[b:1] a:2]',
  );
  expect([data, {}.b]).toEqual([{ map: { a: 1n } }, undefined]);
});

test('an extra function is called like any other', () => {
  expect(render('{{ 2 | twice | add 1 }}', {}, { twice: (value) => value * 2n })).toBe('5');
});

test.each([
  ['{{ range 9999999999 }}{{ end }}', 'steps'],
  ['{{ range 999999 }}0123456789abcdef0123456789{{ end }}', 'the output is larger'],
  ['{{ repeat 999999999 "a" }}', 'the result is larger'],
  ['{{ printf "%999999999d" 1 }}', 'the result is larger'],
  ['{{ until 999999999 }}', 'the result is larger'],
  ['{{ $a := "a" }}{{ range 99 }}{{ $a = print $a $a }}{{ end }}', 'the result is larger'],
  ['{{ $a := 1 }}{{ range 50 }}{{ $a = list $a $a }}{{ end }}{{ $a }}', 'steps'],
  ['{{ $a := dict }}{{ set $a "a" $a }}', 'nesting'],
  ['{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', 'nesting'],
  [`{{ ${'('.repeat(9999)}1 }}`, 'nesting'],
  ['{{ if 1 }}'.repeat(9999), 'nesting'],
  ['{{ regexMatch "(a{30}){30}" (repeat 99999 "a") }}', 'steps'],
  ['{{ split "" (repeat 999999 "a") }}', 'keys'],
  ['{{ range 999 }}{{ $_ := split "" (repeat 9999 "a") }}{{ end }}', 'steps'],
  ['{{ $d := split "" (repeat 9999 "a") }}{{ range 999999 }}{{ if $d }}{{ end }}{{ end }}', 'steps'],
])('work is bounded: %#', (source, message) => {
  expect(() => render(source)).toThrow(message);
});

test('a list of 6,144 members is within the limits', () => {
  const pods = Array.from(
    { length: 6144 },
    (_, index) => `db-shard-${index}.db-shard-headless.default.svc.cluster.local`,
  );
  const source = '{{ range $i, $pod := splitList "," .PODS }}{{ printf "server.%d=%s" $i $pod }}\n{{ end }}';
  expect(render(source, { PODS: pods.join(',') }).split('\n')).toHaveLength(6145);
});

test('any source renders or fails with a ConfigError', async () => {
  const operand = fc.constantFrom(
    ...'. $ .PORT $x := = , | ( ) 0 -1 2 1.5 1e999 "a" "" "(" "%5.200f%c" nil true (list) (dict) (until 3)'.split(' '),
  );
  const head = fc.constantFrom(
    ...FUNCTIONS.keys(),
    ...'if else end range with define block template break $x /*'.split(' '),
  );
  const action = fc
    .tuple(head, fc.array(operand, { maxLength: 4 }))
    .map(([name, rest]) => `{{ ${name} ${rest.join(' ')} }}`);
  await fc.assert(
    fc.property(fc.array(fc.oneof({ arbitrary: action, weight: 9 }, fc.string()), { maxLength: 3 }), (pieces) => {
      try {
        expect(render(pieces.join(''))).toBeTypeOf('string');
      } catch (error) {
        expect(error).toBeInstanceOf(ConfigError);
      }
    }),
    { seed: 9, numRuns: 5000 },
  );
});
