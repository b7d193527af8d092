// Makes an OpsRequest, and follows it to its end.
import { randomBytes } from 'node:crypto';
import { type Cluster, OpsRequest } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { type ApprovalFlags, confirm } from '../terminal/confirm.ts';
import { printCreated, printObject } from '../terminal/print.ts';
import { expectEnd, followRequest, requestHints } from './progress.ts';
import { openSession, type Session } from './session.ts';
import { survey } from './survey.ts';
import { PLANS, type Verb, type Work, type WorkFlags } from './work.ts';

export interface OperationFlags extends WriteFlags, ApprovalFlags {
  readonly name?: string;
  readonly force?: boolean;
  /** In seconds. */
  readonly timeout?: number;
  readonly ttlSecondsAfterSucceed?: number;
  readonly wait: boolean;
}

export async function operate(verb: Verb, name: string, flags: OperationFlags & WorkFlags): Promise<void> {
  const session = await openSession(flags);
  const found = await survey(session, name);
  await submit(session, found.cluster, PLANS[verb](found, flags), flags);
}

/** A Cluster that is in the middle of a change soon takes requests again. One that is stopped never does by itself. */
const PATIENCE_SECONDS = 600;
const isInPassing = ({ status }: Cluster): boolean =>
  /^(Creating|Updating|Stopping)$/.test(status?.phase ?? 'Creating');

function requestOf(cluster: Cluster, { spec }: Work, flags: OperationFlags): OpsRequest {
  const { name, namespace } = cluster.metadata;
  const { force, timeout: timeoutSeconds, ttlSecondsAfterSucceed } = flags;
  const preConditionDeadlineSeconds = isInPassing(cluster) ? (timeoutSeconds ?? PATIENCE_SECONDS) : undefined;
  return {
    apiVersion: OpsRequest.apiVersion,
    kind: OpsRequest.kind,
    metadata: {
      name: flags.name ?? `${name}-${spec.type.toLowerCase()}-${randomBytes(3).toString('hex')}`,
      namespace,
      labels: { [LABEL.cluster]: name, [LABEL.operationType]: spec.type },
    },
    spec: { clusterName: name, ...spec, force, preConditionDeadlineSeconds, timeoutSeconds, ttlSecondsAfterSucceed },
  };
}

export async function submit(session: Session, cluster: Cluster, work: Work, flags: OperationFlags): Promise<void> {
  const wanted = requestOf(cluster, work, flags);
  if (work.warning) console.error(work.warning);
  if (flags.dryRun === 'client') return printCreated(wanted, flags);
  if (work.warning && !isDryRun(flags)) await confirm('Go on?', flags);
  const request = await session.client.create(OpsRequest, wanted, { dryRun: isDryRun(flags) });
  if (isDryRun(flags)) return printCreated(request, flags);

  // Whoever asks for the whole object and waits wants to read how it ended.
  const printsEnd = flags.wait && flags.output !== 'name' ? flags.output : undefined;
  if (!printsEnd) await printCreated(request, flags);
  if (!flags.wait) return flags.output ? undefined : console.error(requestHints(session, request));
  const ended = await followRequest(session, request);
  if (printsEnd) await printObject(ended, printsEnd);
  expectEnd(ended, 'Succeed');
}
