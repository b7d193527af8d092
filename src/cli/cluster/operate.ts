// Makes an OpsRequest, and follows it to its end.
import { randomBytes } from 'node:crypto';
import { type Cluster, OpsRequest } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { type ApprovalFlags, confirm } from '../terminal/confirm.ts';
import { printCreated, printObject } from '../terminal/print.ts';
import { endingOf, expectEnd, followRequest, requestHints } from './progress.ts';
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
  const work = PLANS[verb](found, flags);
  if (flags.shards) await expectSettledShards(session, found.cluster, work);
  await submit(session, found.cluster, work, flags);
}

/** A request holds the number of shards itself, not the difference, so another one could turn a scale-out into a scale-in. */
async function expectSettledShards({ client, namespace }: Session, cluster: Cluster, work: Work): Promise<void> {
  const shardingsOf = ({ horizontalScaling = [] }: Work['spec']) =>
    horizontalScaling.filter(({ shards }) => shards !== undefined).map(({ componentName }) => componentName);
  const wanted = shardingsOf(work.spec);
  for (const other of await client.list(OpsRequest, { namespace })) {
    const sharding = shardingsOf(other.spec).find((name) => wanted.includes(name));
    if (sharding && other.spec.clusterName === cluster.metadata.name && !endingOf(other))
      throw new Error(
        `OpsRequest ${other.metadata.name} is still changing the number of shards of ${sharding}; wait for it to end, or cancel it`,
      );
  }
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
  if (isDryRun(flags)) console.error('A dry run does not tell whether the operator would accept this request.');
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
