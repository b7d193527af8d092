// `keelson cluster list-ops`, `describe-ops` and `cancel-ops`.
import { isDeepStrictEqual } from 'node:util';
import { OpsRequest } from '../../api/kinds.ts';
import type { Edit } from '../../api/operations.ts';
import { type DescribeFlags, isDryRun, type ListFlags, type WriteFlags } from '../flags.ts';
import { type ApprovalFlags, confirm } from '../terminal/confirm.ts';
import { type Listing, printLines, printList, printObject, resourceName } from '../terminal/print.ts';
import { ageOf, columns, oneLine, paintPhase, section } from '../terminal/text.ts';
import { isAmong, listInScope, oldestFirst, scopeOf } from './list.ts';
import { durationOf, endingOf, expectEnd, followRequest, progressOf } from './progress.ts';
import { find, openSession } from './session.ts';

export interface OpsListFlags extends ListFlags {
  readonly type?: readonly string[];
  readonly status?: readonly string[];
}

export interface CancelFlags extends WriteFlags, ApprovalFlags {
  readonly wait: boolean;
}

const REQUESTS: Listing<OpsRequest> = {
  plural: 'operations',
  columns: {
    TYPE: ({ spec }) => spec.type,
    CLUSTER: ({ spec }) => spec.clusterName,
    STATUS: ({ status }) => status?.phase,
    PROGRESS: ({ status }) => status?.progress,
    AGE: ({ metadata }) => ageOf(metadata.creationTimestamp),
  },
  wide: { DURATION: durationOf, MESSAGE: ({ status }) => status?.message },
};

export async function listOps(cluster: string | undefined, flags: OpsListFlags): Promise<void> {
  const session = await openSession(flags);
  const requests = (await listInScope(session, OpsRequest, flags))
    .filter(({ spec }) => cluster === undefined || spec.clusterName === cluster)
    .filter(({ spec, status }) => isAmong(flags.type, spec.type) && isAmong(flags.status, status?.phase))
    .toSorted(oldestFirst);
  await printList(requests, REQUESTS, flags, scopeOf(session, flags));
}

export async function describeOps(name: string, flags: DescribeFlags): Promise<void> {
  const session = await openSession(flags);
  const request = await find(session, OpsRequest, name);
  if (flags.output) return printObject(request, flags.output);
  if (flags.watch) return expectEnd(await followRequest(session, request), 'Succeed');

  const { metadata, spec, status } = request;
  const edits = (status?.edits ?? []).filter(({ from, to }) => !isDeepStrictEqual(from, to));
  const steps = Object.values(status?.components ?? {}).flatMap(({ progressDetails = [] }) => progressDetails);
  printLines([
    ...columns([
      ['Operation:', `${name}, in namespace ${metadata.namespace}, ${ageOf(metadata.creationTimestamp)} old`],
      ['Type:', `${spec.type} of Cluster ${spec.clusterName}`],
      ['Duration:', durationOf(request)],
      ['Status:', progressOf(request)],
    ]),
    ...section('Changes', columns(edits.map(editRow))),
    ...section(
      'Progress',
      columns(steps.map((step) => [step.objectKey, paintPhase(step.status), oneLine(step.message)])),
    ),
  ]);
}

function editRow({ kind, path, from, to }: Edit): string[] {
  const shown = (value: unknown) => (value === undefined ? '(unset)' : JSON.stringify(value));
  return [kind, oneLine(path.join('.')), `${shown(from)} → ${shown(to)}`];
}

export async function cancelOps(name: string, flags: CancelFlags): Promise<void> {
  const session = await openSession(flags);
  const request = await find(session, OpsRequest, name);
  const { metadata, spec } = request;
  const ending = endingOf(request);
  if (ending) throw new Error(`there is nothing to cancel: OpsRequest ${name} ${ending}`);
  console.error(
    `This cancels the ${spec.type} of ${spec.clusterName}, and takes back what it has done where that is safe.`,
  );
  if (!isDryRun(flags)) await confirm('Go on?', flags);
  const patch = { metadata: { uid: metadata.uid }, spec: { cancel: true } };
  if (flags.dryRun !== 'client') await session.client.patch(OpsRequest, metadata, patch, { dryRun: isDryRun(flags) });
  if (isDryRun(flags)) return printLines([`${resourceName(request)} cancelled (dry run)`]);
  if (!flags.wait) return printLines([`${resourceName(request)} is being cancelled`]);
  const ended = await followRequest(session, request);
  expectEnd(ended, 'Cancelled');
  // Some changes cannot be taken back and go on, which only the message tells.
  printLines([[`${resourceName(request)} cancelled`, oneLine(ended.status?.message)].filter(Boolean).join(': ')]);
}
