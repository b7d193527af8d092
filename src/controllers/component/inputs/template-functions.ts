// The functions that KubeBlocks gives to the templates of `externalManaged` files, beside Sprig's.
import { RE2JS } from 're2js';
import { parse } from 'yaml';
import { messageOf } from '../../../api/problems.ts';
import { ConfigError } from '../../../config/error.ts';
import { matching } from '../../../config/templates/functions/patterns.ts';
import {
  any,
  checkResult,
  dict,
  flag,
  list,
  takes,
  type TemplateFunction,
  text,
} from '../../../config/templates/functions/signature.ts';
import type { Functions } from '../../../config/templates/render.ts';
import { type Dict, isDict, isList, lookUp, show, type Value } from '../../../config/templates/values.ts';
import { wholeOf } from './sources.ts';

/** JSON as a template sees it, where a whole number is an integer. */
export function toValue(json: unknown): Value {
  if (typeof json === 'number') return Number.isInteger(json) ? BigInt(json) : json;
  if (typeof json !== 'object' || json === null) return json as Value;
  if (Array.isArray(json)) return json.map(toValue);
  return Object.fromEntries(
    Object.entries(json).flatMap(([key, value]) => (value === undefined ? [] : [[key, toValue(value)]])),
  );
}

const at = (value: Value, ...path: string[]): Value =>
  path.reduce((parent, key) => (isDict(parent) ? lookUp(parent, key) : undefined), value);

const named = (entries: Value, name: string): Value =>
  isList(entries) ? entries.find((entry) => at(entry, 'name') === name) : undefined;

const amountAt = (value: Value, ...path: string[]): bigint => wholeOf(show(at(value, ...path) ?? '0'));
const limitOf = (container: Dict, resource: string): bigint => amountAt(container, 'resources', 'limits', resource);
const sizeOf = (claim: Value): bigint => amountAt(claim, 'spec', 'resources', 'requests', 'storage');

/** The size of InnoDB's buffer pool, which has to be a multiple of its chunks. */
function bufferPoolOf(container: Dict, isShared = false): string {
  if (Object.keys(dict(at(container, 'resources', 'limits') ?? {})).length === 0) return '';
  const [bytes, cores] = [Number(limitOf(container, 'memory')), Number(limitOf(container, 'cpu'))];
  if (bytes < 2 ** 30 || cores === 0) return '128M';
  if (bytes === 2 ** 30 || cores === 1) return isShared ? '512M' : '256M';
  const mebibytes = Math.floor(bytes / 2 ** 20);
  const sixtyFourth = Math.floor(mebibytes / 64);
  const reserved = Math.min(Math.floor(mebibytes / 2), 2048) + Math.max(64 * cores, sixtyFourth) + sixtyFourth + 285;
  const pool = Math.floor((mebibytes - (isShared ? 0 : reserved)) * 0.75);
  const chunk = pool > 1024 ? 1024 : 128;
  return `${Math.max(128, Math.floor(pool / chunk) * chunk)}M`;
}

function attempt<T>(run: () => T): T {
  try {
    return run();
  } catch (error) {
    throw new ConfigError(messageOf(error));
  }
}

/** Reading YAML is slow, so it is paid for by the character. */
const parsing = (then: (value: Value) => Value): TemplateFunction =>
  Object.assign(
    takes([text], (source) =>
      then(toValue(attempt((): unknown => parse(source, { version: '1.1', uniqueKeys: false })))),
    ),
    { pay: ((budget, [source]) => budget.spend(100 + 10 * text(source).length)) satisfies TemplateFunction['pay'] },
  );

function submatches(pattern: string, subject: string): Value {
  const matcher = attempt(() => RE2JS.compile(pattern)).matcher(subject);
  return matcher.find()
    ? Array.from({ length: matcher.groupCount() + 1 }, (_, group) => matcher.group(group) ?? '')
    : [];
}

const refuse = (message: string): never => {
  throw new ConfigError(message);
};

/** `variables` are what every container is given. Credentials are not among them, and stay out of files. */
export function templateFunctions(variables: Readonly<Record<string, string>>): Functions {
  function environmentValue(container: Dict, name: string, isNested = false): string {
    const entry = named(at(container, 'env'), name);
    if (!entry) return show(lookUp(variables, name) ?? '');
    if (at(entry, 'valueFrom')) refuse(`${name} has its value only in a running pod`);
    const written = show(at(entry, 'value') ?? '');
    if (isNested) return written;
    let size = 0;
    return written.replaceAll(/\$\(([^()]+)\)/g, (whole, other: string) => {
      const value = environmentValue(container, other, true) || whole;
      checkResult((size += value.length));
      return value;
    });
  }
  return {
    getContainerByName: takes([list, text], (containers, name) => named(containers, name)),
    getContainerCPU: takes([dict], (container) => limitOf(container, 'cpu')),
    getContainerMemory: takes([dict], (container) => limitOf(container, 'memory')),
    getContainerRequestMemory: takes([dict], (container) => amountAt(container, 'resources', 'requests', 'memory')),
    getPortByName: takes([dict, text], (container, name) => named(at(container, 'ports'), name)),
    getVolumePathByName: takes(
      [dict, text],
      (container, name) => at(named(at(container, 'volumeMounts'), name), 'mountPath') ?? '',
    ),
    getEnvByName: takes([dict, text], (container, name) => environmentValue(container, name)),
    getArgByName: takes([any, text], () => ''),
    getPVCByName: takes([list, text], (volumes, name) => named(volumes, name)),
    getPVCSize: takes([dict], (claim) => sizeOf(claim)),
    getComponentPVCSizeByName: takes([dict, text], (component, name) => {
      const claim = named(at(component, 'volumeClaimTemplates'), name);
      return claim ? sizeOf(claim) : -1n;
    }),
    callBufferSizeByResource: takes([dict], (container, [isShared]) => bufferPoolOf(container, isShared), flag),
    regexStringSubmatch: matching(takes([text, text], (pattern, subject) => submatches(pattern, subject))),
    fromYaml: parsing((value) => dict(value ?? {})),
    fromYamlArray: parsing((value) => list(value ?? [])),
    failed: takes([], (words) => refuse(words.map(show).join(' ')), any),
    import: takes([], () => refuse('a library of templates is not supported; put them in the file'), any),
  };
}
