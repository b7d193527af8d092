// A Cluster with its Components and their definitions: what a command needs in order to pick its target.
import { type Cluster, Component } from '../../api/kinds.ts';
import type { Catalogue } from '../../controllers/definitions/catalogue.ts';
import { readCatalogue } from './catalogue.ts';
import { type Instance, instancesOf, type Part, partsOf } from './parts.ts';
import { findCluster, madeFor, type Session } from './session.ts';

export interface Survey {
  readonly cluster: Cluster;
  readonly parts: readonly Part[];
  readonly catalogue: Catalogue;
}

export async function survey(session: Session, name: string): Promise<Survey> {
  const [cluster, components, catalogue] = await Promise.all([
    findCluster(session, name),
    madeFor(session, Component, name),
    readCatalogue(session),
  ]);
  return { cluster, parts: partsOf(cluster, components), catalogue };
}

export function definitionOf({ catalogue }: Survey, component: Component | undefined) {
  return component && catalogue.offers.get(component.spec.compDef)?.definition;
}

/** The role that only one member holds or, failing that, the one that rolls last. */
export function leadingRoleOf(found: Survey, component: Component | undefined): string | undefined {
  const roles = definitionOf(found, component)?.spec.roles ?? [];
  const lastFirst = roles.toSorted((a, b) => (b.updatePriority ?? 0) - (a.updatePriority ?? 0));
  return (roles.find(({ isExclusive }) => isExclusive) ?? (roles.length > 1 ? lastFirst[0] : undefined))?.name;
}

export function leadersOf(found: Survey, parts: readonly Part[]): Instance[] {
  return instancesOf(parts).filter(
    ({ component, member }) => member.role && member.role === leadingRoleOf(found, component),
  );
}
