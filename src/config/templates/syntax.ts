// Parses a Go template into a tree of text, output and control structures.
import { checkSize, MAX_DEPTH, TOO_DEEP } from '../limits.ts';
import { ActionReader, type Pipeline } from './pipeline.ts';
import { piecesOf } from './tokens.ts';

export interface Branch {
  readonly kind: 'if' | 'with' | 'range';
  readonly pipeline: Pipeline;
  readonly body: readonly Node[];
  readonly otherwise: readonly Node[];
}

type Statement =
  | Branch
  | { readonly kind: 'output'; readonly pipeline: Pipeline }
  | { readonly kind: 'template'; readonly name: string; readonly pipeline?: Pipeline }
  | { readonly kind: 'break' | 'continue' };

export type Node = string | (Statement & { readonly at: number });

export interface Template {
  readonly body: readonly Node[];
  readonly defined: ReadonlyMap<string, readonly Node[]>;
  /** Where each function is first called. */
  readonly functions: ReadonlyMap<string, number>;
}

/** Nodes, and the `else` or `end` that follows them. */
interface Run {
  readonly nodes: Node[];
  readonly closer?: ActionReader;
  readonly word?: 'else' | 'end';
}

/** A chain of `else if` nests, and may be far longer than anyone would nest by hand. */
const ELSE_IF_DEPTH = 1 / 8;

export function parseTemplate(source: string): Template {
  checkSize('the template', source.length);
  const pieces = piecesOf(source);
  const defined = new Map<string, readonly Node[]>();
  const functions = new Map<string, number>();

  function run(depth: number, inLoop: boolean): Run {
    const nodes: Node[] = [];
    for (let { value: piece } = pieces.next(); piece !== undefined; { value: piece } = pieces.next()) {
      if (typeof piece === 'string') {
        nodes.push(piece);
        continue;
      }
      const reader = new ActionReader(source, piece, functions);
      const word = reader.take('else', 'end');
      if (word) return { nodes, closer: reader, word };
      const parsed = statement(reader, depth, inLoop);
      if (parsed) nodes.push({ ...parsed, at: reader.at });
    }
    return { nodes };
  }

  function ended(opener: ActionReader, { nodes, closer, word }: Run): Node[] {
    if (!closer) throw opener.error('this action has no {{ end }}');
    if (word !== 'end') throw closer.error('unexpected {{ else }}');
    closer.finish();
    return nodes;
  }

  function statement(reader: ActionReader, depth: number, inLoop: boolean): Statement | undefined {
    const word = reader.take('if', 'with', 'range', 'define', 'block', 'template', 'break', 'continue');
    if (!word) return { kind: 'output', pipeline: reader.pipeline() };
    if (word === 'if' || word === 'with' || word === 'range') return branch(word, reader, depth + 1, inLoop);
    if (word === 'break' || word === 'continue') {
      if (!inLoop) throw reader.error(`{{ ${word} }} is outside any {{ range }}`);
      reader.finish();
      return { kind: word };
    }
    const name = reader.name();
    if (word === 'define') reader.finish();
    const pipeline = reader.done && word !== 'block' ? undefined : reader.pipeline();
    if (depth > MAX_DEPTH) throw reader.error(TOO_DEEP);
    if (word !== 'template') defined.set(name, ended(reader, run(depth + 1, false)));
    return word === 'define' ? undefined : { kind: 'template', name, pipeline };
  }

  function branch(kind: Branch['kind'], reader: ActionReader, depth: number, inLoop: boolean): Branch {
    if (depth > MAX_DEPTH) throw reader.error(TOO_DEEP);
    const pipeline = reader.pipeline(kind === 'range' ? 2 : 1);
    const first = run(depth, inLoop || kind === 'range');
    const { nodes: body, closer, word } = first;
    if (!closer || word === 'end') return { kind, pipeline, body: ended(reader, first), otherwise: [] };
    if (kind !== 'range' && closer.take(kind)) {
      const chained = branch(kind, closer, depth + ELSE_IF_DEPTH, inLoop);
      return { kind, pipeline, body, otherwise: [{ ...chained, at: closer.at }] };
    }
    closer.finish();
    return { kind, pipeline, body, otherwise: ended(reader, run(depth, inLoop)) };
  }

  const { nodes, closer, word } = run(0, false);
  if (closer) throw closer.error(`unexpected {{ ${word} }}`);
  return { body: nodes, defined, functions };
}
