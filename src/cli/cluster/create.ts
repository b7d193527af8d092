// `keelson cluster create`.
import { randomBytes } from 'node:crypto';
import { Claim } from '../../api/core.ts';
import { Cluster } from '../../api/kinds.ts';
import { resolveCluster } from '../../controllers/cluster/resolve.ts';
import { type Catalogue, catalogueOf } from '../../controllers/definitions/catalogue.ts';
import { isDryRun, type WriteFlags } from '../flags.ts';
import { printCreated } from '../terminal/print.ts';
import { counted, indented } from '../terminal/text.ts';
import { followNew, send } from './arrival.ts';
import { clusterOf, type Wishes } from './blueprint.ts';
import { readCatalogue } from './catalogue.ts';
import { madeFor, openSession } from './session.ts';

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
  await followNew(session, name, flags);
}
