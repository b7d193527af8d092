// Writes new YAML: plain where that is surely safe, and in quotes otherwise.
import type { Scalar } from 'yaml';
import { asLiteral, type Branch, doubleQuoted } from './tree.ts';

/** A value that was in quotes stays in them, and so stays a string. */
export function renderScalar(value: string, inFlow: boolean, oldStyle?: Scalar.Type): string {
  if (oldStyle === 'QUOTE_SINGLE' && /^[ -~]*$/.test(value)) return `'${value.replaceAll("'", "''")}'`;
  if (oldStyle !== undefined && oldStyle !== 'PLAIN') return doubleQuoted(value);
  return asLiteral(value) ?? renderString(value, inFlow);
}

function renderString(value: string, inFlow: boolean): string {
  const isPlain =
    /^(?:[\w/]|[-.][\w/])[\w/.,:=@%+ -]*$/.test(value) &&
    !/: |[: ]$|^null$/i.test(value) &&
    !(inFlow && /[,:]/.test(value));
  return isPlain ? value : doubleQuoted(value);
}

export function blockLines(branch: Branch, indent: string): string[] {
  return [...branch].flatMap(([name, value]) => {
    const key = `${indent}${renderString(name, false)}:`;
    return typeof value === 'string'
      ? [`${key} ${renderScalar(value, false)}`]
      : [key, ...blockLines(value, `${indent}  `)];
  });
}

export function flowMembers(branch: Branch): string[] {
  return [...branch].map(([name, value]) => {
    const rendered = typeof value === 'string' ? renderScalar(value, true) : `{${flowMembers(value).join(', ')}}`;
    return `${renderString(name, true)}: ${rendered}`;
  });
}
