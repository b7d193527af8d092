// Keelson's renderings of Go templates, compared with those of real Go and Sprig, which `helm template` holds.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { renderTemplate } from '../../src/config/templates/render.ts';
import { toolPath } from '../../src/sandbox/index.ts';

const chart = mkdtempSync(join(tmpdir(), 'keelson-templates-'));
const data = {
  name: 'zk',
  pods: 'a-0,a-1,a-2',
  memory: 4294967296,
  half: 0.5,
  none: null,
  list: [1, 'b', true],
  map: { b: 2, a: { c: 'd' } },
};
let helm;

beforeAll(async () => {
  helm = await toolPath('helm');
  mkdirSync(join(chart, 'templates'));
  writeFileSync(join(chart, 'Chart.yaml'), 'apiVersion: v2\nname: compare\nversion: 1.0.0\n');
  writeFileSync(
    join(chart, 'templates/all.yaml'),
    'rendered:\n{{- range $index, $source := .Values.sources }}\n- {{ include (print "case" $index) (fromJson $.Values.data) | b64enc | quote }}\n{{- end }}',
  );
});
afterAll(() => rmSync(chart, { recursive: true }));

function askGo(sources) {
  const defines = sources.map((source, index) => `{{ define "case${index}" }}${source}{{ end }}`);
  writeFileSync(join(chart, 'templates/_cases.tpl'), defines.join('\n'));
  const input = JSON.stringify({ sources, data: JSON.stringify(data) });
  const { stdout, stderr } = spawnSync(helm, ['template', chart, '--values', '-'], { input, encoding: 'utf8' });
  const rendered = [...stdout.matchAll(/^- "(.*)"$/gm)].map(([, text]) => Buffer.from(text, 'base64').toString());
  return { rendered, stderr };
}

function compare(sources) {
  const { rendered, stderr } = askGo(sources);
  expect(stderr).toBe('');
  const labelled = (texts) => texts.map((text, index) => `${sources[index]} → ${text}`);
  expect(labelled(sources.map((source) => renderTemplate('case', source, data)))).toEqual(labelled(rendered));
}

const actions = (lines) =>
  lines
    .trim()
    .split(/\s*(?:\n|;;)\s*/)
    .map((action) => `{{ ${action} }}`);

test('control structures, variables and trimming', () => {
  compare([
    'a  {{- .name -}}  \r\n b {{- /* note */ -}} c{{/* {{ */}} {{-3}}',
    '{{ if .none }}a{{ else if .half }}b{{ else }}c{{ end }}{{ if list }}d{{ else if dict }}e{{ else if 0.0 }}f{{ end }}',
    '{{ with .map.a }}{{ .c }}{{ $.name }}{{ end }}{{ with .none }}a{{ else with $x := .name }}{{ . }}{{ $x }}{{ end }}',
    '{{ range $i, $v := .list }}{{ $i }}={{ $v }},{{ end }}{{ range $k, $v := .map }}{{ $k }}:{{ $v }} {{ end }}',
    '{{ range 9 }}{{ if eq . 1 }}{{ continue }}{{ else if eq . 4 }}{{ break }}{{ end }}{{ . }}{{ end }}',
    '{{ range list }}a{{ else }}b{{ end }}{{ range $x := list nil 1 }}{{ empty . }}{{ end }}',
    '{{ $a := 1 }}{{ if true }}{{ $a := 2 }}{{ $a }}{{ end }}{{ $a }}{{ range until 3 }}{{ $a = add $a . }}{{ end }}{{ $a }}',
    '{{ block "inner" .map }}{{ .b }}{{ $.a.c }}{{ end }}{{ template "inner" dict "b" 1 "a" .map.a }}',
    '{{ $m := dict "a" 1 }}{{ $_ := set $m "__proto__" 2 }}{{ $_ = unset $m "a" }}{{ $m }}{{ index . "absent" }}',
    '{{ (index .map "a").c | upper | printf "%s-%s" .name }} {{ or .name (fail "no") }} {{ and 0 (fail "no") }}',
    '{{ "a\\tb\\x41\\u00e9\\"" }}{{ `raw\\n}}` }}{{ \'a\' }} {{ 0x1f }} {{ 010 }} {{ 1_000 }} {{ 1e3 }} {{ .5 }} {{ 1.0 }}',
  ]);
});

test('integers and floats stay apart', () => {
  compare(
    actions(`
    .memory ;; int .memory ;; div .memory 1048576 ;; mulf .memory 0.8 ;; mulf .memory 0.8 | int ;; mulf 0.1 3 ;; 999999.0 ;; 1000000.0
    0.0001 ;; 0.00001 ;; divf 1 3 ;; divf -2 3 ;; addf 0.1 0.2 ;; subf 1 0.9 ;; div -7 2 ;; mod -7 2 ;; add 9223372036854775807 1
    int "12" ;; int "1.0" ;; int "x" ;; int "0x10" ;; int 2.9 ;; int true ;; int .none ;; int64 "-5" ;; atoi "010" ;; atoi "a" ;; float64 "1e2"
    max 1 "7" 3.5 ;; min 4 2 ;; maxf 1 2.5 ;; minf 1 2.5 ;; round 2.5 0 ;; round -2.5 0 ;; round 1.2345 2 ;; ceil 1.1 ;; floor -1.1 ;; add1 1
    until 3 ;; until -2 ;; untilStep 1 10 4 ;; untilStep 5 0 -2 ;; untilStep 0 5 -1 ;; seq 3 ;; seq 5 2 ;; seq 0 2 6
    eq 1 2 1 ;; eq .none "a" ;; ne "a" "b" ;; lt 1 2 ;; le 2 2 ;; gt .half 0.1 ;; ge "a" "b" ;; not 0 ;; kindOf .memory ;; kindIs "slice" .list`),
  );
});

test('printf', () => {
  compare(
    actions(`
    printf "%d|%5d|%-5d|%05d|%+d|%x|%#X|%o|%b|%c|%.3d" 1 2 3 -4 5 255 255 8 5 65 7
    printf "%s|%5s|%-5s|%.2s|%q|%x|%v|%t|%%" "a" "b" "c" "déf" "é\\n\\"" "hi" .list true
    printf "%f|%.0f|%.0f|%.2f|%8.3f|%e|%g|%v|%.3g" 1.5 0.5 1.5 0.125 -3.14159 12345.678 0.00001 .memory 1234.5
    printf "%d|%s|%f" 1.5 1 "a" ;; printf "%d" ;; printf "a" 1 "b" ;; printf "%[2]s %[1]s" "a" "b" ;; printf "%s|%v" .none .none
    printf "%q" (list "a" "b") ;; printf "%v" .map ;; print 1 2 "a" 3 ;; println 1 "a" ;; urlquery "a b&c/é*~"`),
  );
});

test('strings, patterns and encodings', () => {
  compare(
    actions(`
    splitList "," .pods ;; splitList "," "" | len ;; split "," .pods ;; splitn "," 2 .pods ;; join "+" .list ;; len "é" ;; sortAlpha (list "b" 1 "a")
    trim " a " ;; trimAll "$-" "$-a$b-" ;; trimAll "a" "aa" ;; trimPrefix "a-" .pods ;; trimSuffix "-2" .pods ;; nospace "a b" ;; title "ab c_d e-f"
    hasPrefix "z" .name ;; hasSuffix "z" .name ;; contains "-1" .pods ;; replace "-" "$&" .pods ;; replace "" "-" "ab" ;; repeat 2 "ab" ;; lower "AB"
    trunc 3 .pods ;; trunc -3 .pods ;; substr 2 5 .pods ;; substr 2 -1 .pods ;; quote 1 "a" .none ;; squote "a" ;; cat "a" 1 ;; nindent 2 "a\\nb"
    plural "a" "b" 2 ;; toString 1.5 ;; toStrings .list ;; default "d" "" ;; default "d" 1 ;; coalesce 0 "" "x" ;; ternary 1 2 false ;; all 1 0 ;; any 1 0
    regexMatch "^a-\\\\d" .pods ;; regexFind "\\\\d," .pods ;; regexFindAll "\\\\d" .pods 2 ;; regexSplit "[,-]" .pods -1 ;; regexSplit "," .pods 2 ;; regexSplit "" "ab" -1
    regexReplaceAll "(?P<n>a)-(\\\\d)" .pods "\${2}$n$$$9" ;; regexReplaceAll "x*" "axb" "-" ;; mustRegexReplaceAllLiteral "a" .pods "$1" ;; regexQuoteMeta "a.b"
    semverCompare ">=8.0.0" "8.0.33" ;; semverCompare ">=5.7, <8" "v5.7" ;; semverCompare "^1.2 || ~3.1" "3.1.9" ;; semverCompare "!=1.2.3" "1.2.3"
    semverCompare ">=1.0.0" "2.0.0-rc1" ;; semverCompare ">=1.0.0-0" "2.0.0-rc1" ;; semverCompare "> 1.2" "1.2.5" ;; semverCompare "1.x" "1.9.0"
    toJson . ;; toPrettyJson (dict "a" (list) "b" .map) ;; toJson "<é>" ;; toRawJson "<" ;; (fromJson "{\\"a\\":1000000}").a
    b64enc "é" ;; b64dec "w6k=" ;; sha1sum "a" ;; sha256sum "a" ;; base "/a/b.c/" ;; dir "/a/b/" ;; dir "a" ;; ext "a.b.c" ;; isAbs "a"`),
  );
});

test('lists and maps', () => {
  compare(
    actions(`
    first .list ;; last .list ;; rest .list ;; initial .list ;; append .list 1 ;; mustPrepend .list 1 ;; concat .list (list (list 1)) ;; reverse .list
    compact (list 0 "" 1) ;; slice .list 1 ;; slice .list 1 2 ;; uniq (list 1 "1" 1 1.0) ;; has "b" .list ;; has 1 .list ;; without .list "b" ;; index .list 1
    dict "a" 1 "b" ;; get .map "x" ;; hasKey .map "a" ;; hasKey .map "constructor" ;; dig "a" "c" "no" .map ;; dig "x" "y" "no" .map ;; pluck "b" .map (dict)
    keys .map | sortAlpha ;; values .map.a ;; pick .map "b" ;; omit .map "b" ;; len .map ;; deepEqual .map (deepCopy .map)
    merge (dict "b" 1 "e" "" "a" (dict "x" 1)) .map (dict "e" 2) ;; mergeOverwrite (dict "b" 1 "a" (dict "x" 1)) .map`),
  );
});

test('random arithmetic', async () => {
  const number = fc.oneof(
    fc.integer({ min: 1, max: 2 ** 36 }),
    fc.integer({ min: -999, max: 999 }).map((whole) => `${whole}.25`),
    fc.integer({ min: 1, max: 999 }).map((fraction) => `0.${fraction}`),
  );
  const { call } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      number,
      tie('call').map((inner) => `(${String(inner)})`),
    ),
    call: fc
      .tuple(fc.constantFrom('add', 'sub', 'max', 'min', 'addf', 'subf', 'mulf', 'maxf'), tie('value'), number)
      .map(([name, a, b]) => `${name} ${name.endsWith('f') ? String(a) : `(minf ${String(a)} 1e15)`} ${String(b)}`),
  }));
  compare(
    (await fc.sample(call, { seed: 5, numRuns: 500 })).map((action) => `{{ ${action} }} {{ divf (${action}) 7 }}`),
  );
});

test.each(
  actions(
    'gt .memory 0 ;; eq 1 "1" ;; div 1 0 ;; index .list 3 ;; upper 1 ;; len 1 ;; .name.x ;; $x ;; nope ;; "a" 1 ;; sub 1 ;; (1',
  ),
)('%s fails in both', (source) => {
  expect(askGo([source]).stderr).toContain('Error');
  expect(() => renderTemplate('case', source, data)).toThrow(/^case, line 1: /);
});
