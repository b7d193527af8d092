// What `cluster create` and `cluster restore` share: sending a new Cluster, and following it until it runs.
import { Cluster } from '../../api/kinds.ts';
import { findCondition } from '../../controllers/conditions.ts';
import { isApiError } from '../../kube/errors.ts';
import type { WriteFlags } from '../flags.ts';
import { watchCluster } from './describe.ts';
import { follow, type Watch } from './follow.ts';
import { headlineOf, topologyOf } from './picture.ts';
import type { Session } from './session.ts';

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

/** Follows it, or else says how to. `watchMore` gives further lines of progress. */
export async function followNew(
  session: Session,
  name: string,
  flags: WriteFlags & { readonly wait?: boolean },
  watchMore?: (watch: Watch) => () => string[],
): Promise<void> {
  const hint = `To follow it: ${session.suggest(`describe ${name} --watch`)}`;
  if (!flags.wait) return flags.output ? undefined : console.error(hint);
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
