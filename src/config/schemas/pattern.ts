// A schema's regular expressions. RE2 is what CUE and Kubernetes use, and it takes linear time whatever the pattern.
import { RE2JS } from 're2js';
import { messageOf } from '../../api/problems.ts';
import { checkTime } from '../clock.ts';
import { ConfigError, quoted } from '../error.ts';

const MAX_PATTERN_LENGTH = 4096;
/** A match cannot be interrupted, and at worst visits every state of the pattern at every character. */
const MAX_VISITS = 20_000_000;

export interface Pattern {
  readonly source: string;
  readonly test: (text: string) => boolean;
}

function compile(source: string): RE2JS {
  checkTime();
  try {
    return RE2JS.compile(source);
  } catch (error) {
    throw new ConfigError(`${quoted(source)} is not an RE2 pattern: ${messageOf(error)}`);
  }
}

/** A compiled pattern can take megabytes, and grows as it is used, so the schemas share a bounded store of them. */
const recent = new Map<string, RE2JS>();
const MOST_KEPT_STATES = 100_000;
let keptStates = 0;

function compiled(source: string): RE2JS {
  const known = recent.get(source);
  if (known) return known;
  const program = compile(source);
  if (keptStates > MOST_KEPT_STATES) {
    recent.clear();
    keptStates = 0;
  }
  keptStates += 100 + program.programSize();
  recent.set(source, program);
  return program;
}

export function compilePattern(source: string): Pattern {
  if (source.length > MAX_PATTERN_LENGTH) throw new ConfigError(`a pattern is over ${MAX_PATTERN_LENGTH} characters`);
  const longest = Math.floor(MAX_VISITS / compiled(source).programSize());
  function test(text: string): boolean {
    if (text.length > longest) throw new ConfigError(`${quoted(source)} can be tried on at most ${longest} characters`);
    checkTime();
    return compiled(source).test(text);
  }
  return { source, test };
}
