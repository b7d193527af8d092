import { Command } from 'commander';
import { expect, test } from 'vitest';
import { registerCluster } from './cluster/commands.ts';
import { candidatesFor } from './completion-words.ts';
import { passTargetDown } from './flags.ts';

const program = passTargetDown(new Command('keelson'));
registerCluster(program);

async function lookUp(what, { flags, operands }) {
  if (what === 'cluster') return [`in-${flags.namespace ?? 'default'}`];
  return what === 'instances' ? [`${operands[0]}-0`, `${operands[0]}-1`] : [];
}

test.each([
  ['cluster scale-', ['scale-out', 'scale-in']],
  ['cluster promote zk --cand', ['--candidate']],
  ['cluster list -o y', ['yaml']],
  ['cluster list --output=y', ['--output=yaml']],
  ['cluster list --output = y', ['yaml']],
  ['cluster stop zk --dry-run =', ['none', 'client', 'server']],
  ['cluster stop --dry-run ', ['in-default']],
  ['-n demo cluster describe ', ['in-demo']],
  ['cluster ls --namespace=demo ', ['in-demo']],
  ['cluster describe zk ', []],
  ['cluster rebuild-instance zk --in-place --instances zk-0,', ['zk-0,zk-0', 'zk-0,zk-1']],
  ['cluster connect zk -- -', []],
])('"%s" is completed from the commands and from what was typed', async (line, expected) => {
  expect(await candidatesFor(program, line.split(' '), lookUp)).toEqual(expected);
});
