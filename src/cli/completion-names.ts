// Looks up the names that completion offers: of Clusters, their parts, operations, namespaces and engines.
import { Namespace } from '../api/core.ts';
import type { Kind } from '../api/kind.ts';
import { Backup, BackupRepo, Cluster, Component, OpsRequest } from '../api/kinds.ts';
import { instancesOf, partsOf } from './cluster/parts.ts';
import { findCluster, madeFor, openSession } from './cluster/session.ts';
import type { LookUp, Typed } from './completion-words.ts';

/** The shell is frozen while it waits. */
const PATIENCE_MS = 3000;

async function namesOf(kind: Kind, { flags }: Typed): Promise<string[]> {
  const { client, namespace } = await openSession(flags);
  return (await client.list(kind, { namespace })).map(({ metadata }) => metadata.name);
}

async function partsTyped({ flags, operands: [name = ''] }: Typed) {
  const session = await openSession(flags);
  return partsOf(...(await Promise.all([findCluster(session, name), madeFor(session, Component, name)])));
}

async function builtInEngines(): Promise<string[]> {
  const { engineNames } = await import('./cluster/layout.ts');
  const { catalogueOf } = await import('../controllers/definitions/catalogue.ts');
  return engineNames(catalogueOf([]));
}

async function find(what: string, typed: Typed): Promise<string[]> {
  switch (what) {
    case 'engine':
      return builtInEngines();
    case 'namespace':
      return namesOf(Namespace, typed);
    case 'cluster':
      return namesOf(Cluster, typed);
    case 'ops':
      return namesOf(OpsRequest, typed);
    case 'backup':
      return namesOf(Backup, typed);
    case 'repository':
      return namesOf(BackupRepo, typed);
    case 'component':
    case 'components':
      return (await partsTyped(typed)).map(({ name }) => name);
    case 'candidate':
    case 'instance':
    case 'instances':
      return instancesOf(await partsTyped(typed)).map(({ member }) => member.name);
    default:
      return [];
  }
}

/** A failure offers nothing: there is no place for a message in the middle of a command line. */
export const lookUp: LookUp = (what, typed) => {
  setTimeout(() => process.exit(), PATIENCE_MS).unref();
  return find(what, typed).catch(() => []);
};
