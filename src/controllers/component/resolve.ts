// Turns a Component into a value with every reference looked up, or into problems that name their fields.
import type { ClaimTemplate, InstanceTemplate } from '../../api/component-spec.ts';
import type { Component, ComponentDefinition } from '../../api/kinds.ts';
import { LABEL } from '../../api/labels.ts';
import { type Checked, invalid, messageOf, valid } from '../../api/problems.ts';
import type { Engine, Provisions } from '../../engines/engine.ts';
import { engineOf } from '../../engines/engines.ts';
import { type Catalogue, type Offer, type Release, releaseOf, whyMissing } from '../definitions/catalogue.ts';
import { purposesOf } from '../tls/wanted.ts';
import type { Halt } from './inputs/delivery.ts';
import { onNetworkOf } from './inputs/host-network.ts';
import type { Inputs } from './inputs/inputs.ts';
import { type Instance, instancesOf } from './instances.ts';
import { type ParameterFile, parameterFilesOf } from './parameters.ts';
import { problemsOf } from './validate.ts';

/** The component's settings for a pod, with one instance template laid over them. */
export interface Blueprint
  extends
    Provisions,
    Pick<InstanceTemplate, 'labels' | 'annotations' | 'env' | 'schedulingPolicy' | 'firstMemberId' | 'podOverrides'> {
  readonly release: Release;
  readonly claimTemplates: readonly ClaimTemplate[];
}

export interface Resolved {
  readonly component: Component;
  readonly spec: Component['spec'];
  /** The full name: the Cluster's, a hyphen, and the short name. */
  readonly name: string;
  readonly namespace: string;
  readonly cluster: string;
  readonly shortName: string;
  readonly definition: ComponentDefinition;
  readonly engine: Engine;
  readonly instances: readonly Instance[];
  readonly parameterFiles: readonly ParameterFile[];
  /** What it takes from outside itself, once that has been supplied. */
  readonly inputs?: Inputs;
  /** Set while the inputs cannot be had. Any that are there are then the last good ones. */
  readonly halt?: Halt;
  /** A member whose template has been removed from the spec gets the component's own settings. */
  readonly blueprintOf: (template: string | undefined) => Blueprint;
}

/** Each problem opens with its field, relative to the spec. The Component must already have passed its schema. */
export function resolveComponent(component: Component, catalogue: Catalogue): Checked<Resolved> {
  const {
    spec,
    metadata: { name, namespace = 'default', labels = {} },
  } = component;
  const { [LABEL.cluster]: cluster, [LABEL.component]: shortName } = labels;
  if (!cluster || !shortName || name !== `${cluster}-${shortName}`) {
    return invalid(
      `name: must be the labels ${LABEL.cluster} and ${LABEL.component}, joined by a hyphen; create a Cluster instead`,
    );
  }
  const offer = catalogue.offers.get(spec.compDef);
  const engine = offer && engineOf(offer.definition);
  if (!offer || !engine) return invalid(`compDef: ${whyMissing(catalogue, 'ComponentDefinition', spec.compDef)}`);

  const instances = instancesOf(name, spec);
  if (!instances.ok) return instances;
  const base = blueprint(offer, spec);
  if (!base.ok) return base;
  const blueprints = new Map<string | undefined, Blueprint>();
  for (const [index, template] of (spec.instances ?? []).entries()) {
    const laidOver = blueprint(offer, spec, template);
    if (!laidOver.ok) return invalid(...laidOver.problems.map((problem) => `instances[${index}].${problem}`));
    blueprints.set(template.name, laidOver.value);
  }

  let parameterFiles: ParameterFile[];
  try {
    parameterFiles = parameterFilesOf(offer, engine, spec);
  } catch (error) {
    return invalid(`compDef: a ParametersDefinition does not fit its file: ${messageOf(error)}`);
  }

  const resolved: Resolved = {
    component,
    spec,
    name,
    namespace,
    cluster,
    shortName,
    engine,
    definition: onNetworkOf(component, offer.definition),
    instances: instances.value,
    parameterFiles,
    blueprintOf: (template) => blueprints.get(template) ?? base.value,
  };
  const problems = problemsOf(resolved);
  return problems.length > 0 ? invalid(...problems) : valid(resolved);
}

function blueprint(offer: Offer, spec: Component['spec'], template?: InstanceTemplate): Checked<Blueprint> {
  const found = releaseOf([offer], template?.serviceVersion || spec.serviceVersion);
  if (!found.ok) return found;
  const claimTemplates = mergeByName(spec.volumeClaimTemplates, template?.volumeClaimTemplates);
  const { labels, annotations } = offer.definition.spec;
  return valid({
    release: found.value.release,
    labels: { ...labels, ...spec.labels, ...template?.labels },
    annotations: { ...annotations, ...spec.annotations, ...template?.annotations },
    env: mergeByName(spec.env, template?.env),
    resources: {
      requests: { ...spec.resources?.requests, ...template?.resources?.requests },
      limits: { ...spec.resources?.limits, ...template?.resources?.limits },
    },
    schedulingPolicy: template?.schedulingPolicy ?? spec.schedulingPolicy,
    firstMemberId: template?.firstMemberId,
    podOverrides: template?.podOverrides,
    claimTemplates,
    certificates: purposesOf(spec),
    claims: claimTemplates.map(({ name }) => name).toSorted(),
  });
}

/** An entry of a later list replaces one of the same name, in its place. */
export function mergeByName<T extends { name: string }>(...lists: (readonly T[] | undefined)[]): T[] {
  return [...new Map(lists.flatMap((list = []) => list.map((entry) => [entry.name, entry] as const))).values()];
}
