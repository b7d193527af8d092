// Renders an addon's configs and scripts from the ConfigMaps of its chart.
import { ConfigMap } from '../../../api/core.ts';
import type { FileSet } from '../../../api/definitions.ts';
import { Cluster } from '../../../api/kinds.ts';
import { ConfigError } from '../../../config/error.ts';
import { Budget } from '../../../config/templates/budget.ts';
import { renderTemplate } from '../../../config/templates/render.ts';
import type { Dict } from '../../../config/templates/values.ts';
import type { Files } from '../../../engines/engine.ts';
import { fileSetsOf } from '../files.ts';
import { resourcesOf } from '../pod.ts';
import { mergeByName, type Resolved } from '../resolve.ts';
import { concerning, InputError, MOST_CHARACTERS, required, type Surroundings } from './surroundings.ts';
import { templateFunctions, toValue } from './template-functions.ts';

type Values = Readonly<Record<string, string>>;

/** A Cluster can bring templates of its own, as many as it likes, so all share one budget. */
export function renderedFilesOf(around: Surroundings, resolved: Resolved, variables: Values): Files {
  const budget = new Budget();
  return Object.fromEntries(
    fileSetsOf(resolved).flatMap((set) => {
      const files = concerning(`the files of ${set.name}`, () => render(around, resolved, set, variables, budget));
      return files ? [[set.name, files]] : [];
    }),
  );
}

function render(
  around: Surroundings,
  resolved: Resolved,
  set: FileSet,
  variables: Values,
  budget: Budget,
): Values | undefined {
  const given = resolved.spec.configs?.find(({ name }) => name === set.name);
  const ref = given?.configMap
    ? { namespace: resolved.namespace, name: given.configMap.name }
    : { namespace: set.namespace || 'default', name: set.template ?? '' };
  if (!ref.name) return undefined;
  const { data: sources = {} } = required(around, ConfigMap, ref);

  const defaults = (set.variables ?? []).flatMap(({ name, defaultValue }) =>
    defaultValue === undefined ? [] : [[name, defaultValue] as const],
  );
  const data = {
    ...Object.fromEntries(defaults),
    ...variables,
    ...given?.variables,
    ...(set.externalManaged && objectsOf(around, resolved)),
  };
  const functions = set.externalManaged ? templateFunctions(variables) : {};
  let characters = 0;
  try {
    return Object.fromEntries(
      Object.entries(sources).map(([file, source]) => {
        const text = renderTemplate(`${ref.name}/${file}`, source, data, functions, budget);
        characters += text.length;
        if (characters > MOST_CHARACTERS) throw new InputError(`they hold more than ${MOST_CHARACTERS} characters`);
        return [file, text];
      }),
    );
  } catch (error) {
    throw error instanceof ConfigError ? new InputError(error.message) : error;
  }
}

/** What an `externalManaged` template sees beside the variables. One file serves all members, so it shows no instance template. */
function objectsOf(around: Surroundings, resolved: Resolved): Dict {
  const { spec, definition, namespace, cluster: clusterName } = resolved;
  const { runtime, serviceKind } = definition.spec;
  const blueprint = resolved.blueprintOf(undefined);
  const containers = runtime.containers.map((container, index) => ({
    ...container,
    image: blueprint.release.images[container.name] ?? container.image,
    env: mergeByName(container.env, blueprint.env),
    resources: index === 0 ? resourcesOf(container, blueprint) : (container.resources ?? {}),
  }));
  const podSpec = { ...runtime, containers };
  const { apiVersion, kind, metadata, spec: clusterSpec } = required(around, Cluster, { namespace, name: clusterName });
  const { uid, labels = {}, annotations = {} } = metadata;
  return {
    clusterDomain: around.clusterDomain,
    podSpec: toValue(podSpec),
    cluster: toValue({
      apiVersion,
      kind,
      metadata: { name: clusterName, namespace, uid, labels, annotations },
      spec: clusterSpec,
    }),
    component: toValue({
      namespace,
      clusterName,
      clusterUID: uid,
      name: resolved.shortName,
      fullCompName: resolved.name,
      compDefName: spec.compDef,
      serviceKind,
      serviceVersion: spec.serviceVersion ?? '',
      replicas: spec.replicas ?? 1,
      resources: blueprint.resources,
      volumeClaimTemplates: blueprint.claimTemplates.map((claim) => ({ ...claim, metadata: { name: claim.name } })),
      podSpec,
    }),
  };
}
