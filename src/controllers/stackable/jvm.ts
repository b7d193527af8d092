// A role group's JVM flags and heap. Pure.
import { RE2JS } from 're2js';
import { thrownBy } from '../../api/problems.ts';
import { amountOf } from '../../api/quantity.ts';
import { STACKABLE } from '../../engines/zookeeper/stackable.ts';
import type { RoleGroup } from './groups.ts';

const OWN_FLAGS = [
  `-Djava.security.properties=${STACKABLE.config}/security.properties`,
  `-Dlogback.configurationFile=${STACKABLE.logConfig}/logback.xml`,
];

/** In MiB. */
export const heapOf = ({ config }: RoleGroup): number =>
  Math.floor((amountOf(config.resources.memory.limit) / 2 ** 20) * 0.8);

/** Each level first drops flags of the levels before it, and then adds its own. */
export function flagsOf({ levels }: RoleGroup): string[] {
  return levels.reduce((flags, { jvmArgumentOverrides: { add = [], remove = [], removeRegex = [] } = {} }) => {
    const patterns = removeRegex.map((pattern) => RE2JS.compile(pattern));
    const isDropped = (flag: string) => remove.includes(flag) || patterns.some((pattern) => pattern.matches(flag));
    return [...flags.filter((flag) => !isDropped(flag)), ...add];
  }, OWN_FLAGS);
}

export function jvmProblems({ levels }: RoleGroup): string[] {
  return levels.flatMap(({ field, jvmArgumentOverrides: { add = [], removeRegex = [] } = {} }) =>
    [
      ...add.flatMap((flag, index) => {
        if (/\s/.test(flag)) return [`add[${index}]: a flag cannot hold white space; list each on its own`];
        return /^-Xm[sx]/.test(flag)
          ? [`add[${index}]: set the heap through the memory limit, or the variable ZK_SERVER_HEAP`]
          : [];
      }),
      ...removeRegex.flatMap((pattern, index) => thrownBy(`removeRegex[${index}]`, () => RE2JS.compile(pattern))),
    ].map((problem) => `${field}.jvmArgumentOverrides.${problem}`),
  );
}
