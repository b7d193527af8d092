// `keelson cluster create`.
import { randomBytes } from 'node:crypto';
import { Claim } from '../../api/core.ts';
import { Cluster } from '../../api/kinds.ts';
import { resolveCluster } from '../../controllers/cluster/resolve.ts';
import { findCondition } from '../../controllers/conditions.ts';
import { type Catalogue, catalogueOf } from '../../controllers/definitions/catalogue.ts';
import { isApiError } from '../../kube/errors.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { printCreated } from '../terminal/print.ts';
import { counted, indented } from '../terminal/text.ts';
import { clusterOf, type Wishes } from './blueprint.ts';
import { readCatalogue } from './catalogue.ts';
import { watchCluster } from './describe.ts';
import { follow, type Watch } from './follow.ts';
import { headlineOf, topologyOf } from './picture.ts';
import { madeFor, openSession, type Session } from './session.ts';

export interface CreateFlags extends WriteFlags, Wishes {
  readonly mode?: string;
  readonly wait?: boolean;
}

export async function create(engine: string, given: string | undefined, flags: CreateFlags): Promise<void> {
  const name = given ?? `${engine.split(/[.-]/)[0]}-${randomBytes(2).toString('hex')}`;
  const checked = (catalogue: Catalogue, namespace?: string): Cluster => {
    const cluster = clusterOf(engine, name, { ...flags, namespace, topology: flags.topology ?? flags.mode }, catalogue);
    const resolved = resolveCluster(cluster, catalogue);
    if (!resolved.ok)
      throw new Error(['that would not be a valid Cluster:', ...indented(resolved.problems)].join('\n'));
    return cluster;
  };
  if (flags.dryRun === 'client') return printCreated(checked(catalogueOf([]), flags.namespace), flags);

  const session = await openSession(flags);
  const wanted = checked(await readCatalogue(session), session.namespace);
  const kept = await madeFor(session, Claim, name);
  await printCreated(await send(session, wanted, isDryRun(flags)), flags);
  if (isDryRun(flags)) return;
  if (kept.length > 0)
    console.error(`It picks up the data on ${counted(kept.length, 'volume claim')} kept from an earlier ${name}.`);
  const hint = `To follow it: ${session.suggest(`describe ${name} --watch`)}`;
  if (flags.wait) await untilRunning(session, name, hint);
  else if (!flags.output) console.error(hint);
}

export async function send({ client, namespace }: Session, cluster: Cluster, dryRun: boolean): Promise<Cluster> {
  try {
    return await client.create(Cluster, cluster, { dryRun });
  } catch (error) {
    if (isApiError(error, 409))
      throw new Error(
        `there is already a Cluster ${cluster.metadata.name} in namespace ${namespace}; choose another name`,
      );
    if (!isApiError(error, 404)) throw error;
    throw new Error(`there is no namespace ${namespace}; create it first, or name another with -n`);
  }
}

/** `watchMore` gives further lines of progress. */
export async function untilRunning(
  session: Session,
  name: string,
  hint: string,
  watchMore?: (watch: Watch) => () => string[],
): Promise<void> {
  let failure: string | undefined;
  await follow(
    session,
    (watch) => {
      const sight = watchCluster(watch, name);
      const more = watchMore?.(watch);
      return () => {
        const sighting = sight();
        if (!sighting) throw new Error(`Cluster ${name} has been deleted`);
        const { cluster } = sighting;
        const { phase, message } = cluster.status ?? {};
        const isRefused = findCondition(cluster, 'ProvisioningStarted')?.status === 'False';
        if (isRefused || phase === 'Failed') failure = message ?? 'it has failed';

        const news = [headlineOf(cluster), ...(more?.() ?? [])];
        return {
          picture: [...news, ...topologyOf(sighting).picture],
          news,
          isOver: phase === 'Running' || failure !== undefined,
        };
      };
    },
    { stream: process.stderr, farewell: `The Cluster is still being made. ${hint}` },
  );
  if (failure) throw new Error(`Cluster ${name} is not running: ${failure}`);
  console.error(`To use it: ${session.suggest(`connect ${name}`)}`);
}
