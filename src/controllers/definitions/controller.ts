// Publishes the built-in definitions, withdraws former ones, and reports in each definition's status whether it can be used.
import type { Kind } from '../../api/kind.ts';
import { LABEL } from '../../api/labels.ts';
import { summarise } from '../../api/problems.ts';
import type { Definition } from '../../engines/engine.ts';
import { ENGINES } from '../../engines/engines.ts';
import { FIELD_MANAGER } from '../../kube/client.ts';
import type { ControllerFactory } from '../controller.ts';
import { same } from '../digest.ts';
import type { Store } from '../store.ts';
import { type Catalogue, catalogueOf, isBuiltIn } from './catalogue.ts';
import { problemsOf } from './check.ts';
import { acceptedOf, editProblems } from './immutable.ts';
import { DEFINITION_KINDS } from './kinds.ts';

const UNKNOWN = `metadata.labels: ${LABEL.engine} marks a built-in definition, and this version of Keelson has none of this name; delete it, or remove the label`;

const keyOf = ({ kind, metadata }: Definition): string => `${kind}/${metadata.name}`;

/** Calls `listener` when an installed definition comes, goes, has its spec changed, or has that change allowed or refused. */
export function onDefinitionChange(store: Store, listener: () => void): void {
  for (const kind of DEFINITION_KINDS) {
    store.cache(kind).onChange((current, previous) => {
      const unchanged =
        current?.metadata.uid === previous?.metadata.uid &&
        current?.metadata.generation === previous?.metadata.generation &&
        same(current && editProblems(current), previous && editProblems(previous));
      if (!unchanged && [current, previous].some((definition) => definition && !isBuiltIn(definition))) listener();
    });
  }
}

/** Returns a way to get the present catalogue, which is built again only after a change. */
export function watchDefinitions(store: Store): () => Catalogue {
  let catalogue: Catalogue | undefined;
  for (const kind of DEFINITION_KINDS) store.watch(kind);
  onDefinitionChange(store, () => (catalogue = undefined));
  return () => (catalogue ??= catalogueOf(DEFINITION_KINDS.flatMap((kind) => store.cache(kind).list())));
}

export const definitionController: ControllerFactory = ({ store }, enqueue) => {
  const builtIn = new Map(
    ENGINES.flatMap((engine) => engine.definitions).map((definition) => [keyOf(definition), definition]),
  );
  // Each is published once, and again only if it goes: operators of different versions must not take turns at it.
  const unpublished = new Set(builtIn.keys());
  unpublished.forEach(enqueue);
  // For the same reason, another version's are looked at once, and only those that were there at the start.
  let inherited: Set<string> | undefined;
  for (const kind of DEFINITION_KINDS) store.cache(kind).onTouch((definition) => enqueue(keyOf(definition)));

  return {
    name: 'definition',
    async reconcile(key) {
      const [kindName, name = ''] = key.split('/');
      const kind = DEFINITION_KINDS.find((candidate) => candidate.kind === kindName);
      if (!kind) return;
      const stored = store.get(kind, { name });
      const own = builtIn.get(key);
      inherited ??= new Set(DEFINITION_KINDS.flatMap((one) => store.cache(one).list().map(keyOf)));
      if (stored && isBuiltIn(stored) && !own) {
        if (inherited.has(key) && (await isPublishedCopy(store, kind, stored))) await store.delete(kind, stored);
        else if (inherited.has(key) || !stored.status) await store.setStatus(kind, stored, statusOf(stored, [UNKNOWN]));
        inherited.delete(key);
        return;
      }
      if (own && (!stored || (isBuiltIn(stored) && unpublished.has(key)))) await store.ensure(kind, own);
      unpublished.delete(key);
      const definition = store.get(kind, { name });
      if (definition)
        await store.setStatus(
          kind,
          definition,
          statusOf(definition, isBuiltIn(definition) ? [] : problemsOf(definition)),
        );
    },
  };
};

/** Nothing runs on a published copy, so deleting one loses nothing, unless someone else has written to it. */
async function isPublishedCopy(store: Store, kind: Kind<Definition>, { metadata }: Definition): Promise<boolean> {
  const current: { managedFields?: { manager: string }[]; uid?: string } | undefined = (
    await store.client.get(kind, metadata)
  )?.metadata;
  return current?.managedFields?.every(({ manager }) => manager === FIELD_MANAGER) ?? false;
}

function statusOf(definition: Definition, problems: readonly string[]): Definition['status'] {
  const { spec } = definition;
  return {
    observedGeneration: definition.metadata.generation,
    phase: problems.length > 0 ? 'Unavailable' : 'Available',
    message: summarise(problems) || undefined,
    accepted: isBuiltIn(definition) ? undefined : acceptedOf(definition, problems.length === 0),
    ...('topologies' in spec && { topologies: spec.topologies?.map(({ name }) => name).join(',') }),
    ...('releases' in spec && {
      serviceVersions: [...new Set(spec.releases.map(({ serviceVersion }) => serviceVersion))].join(','),
    }),
  };
}
