// The checks of a component that need its definition.
import { LABEL } from '../../api/labels.ts';
import { choices } from '../../api/problems.ts';
import { amountOf } from '../../api/quantity.ts';
import { tlsProblems } from '../tls/wanted.ts';
import { fileSetsOf } from './files.ts';
import { inputProblems } from './inputs/check.ts';
import { passwordProblem } from './password.ts';
import { checkParameters, layerParameters } from './parameters.ts';
import { overrideProblems } from './pod-overrides.ts';
import type { Blueprint, Resolved } from './resolve.ts';
import { servicesOf } from './services.ts';

const MAX_NAME_LENGTH = 63;

export function problemsOf(resolved: Resolved): string[] {
  const { spec, blueprintOf } = resolved;
  const own = podProblems(resolved, blueprintOf(undefined));
  return [
    ...sizeProblems(resolved),
    ...nameProblems(resolved),
    ...referenceProblems(resolved),
    ...tlsProblems(resolved),
    ...inputProblems(resolved),
    ...own,
    ...(spec.instances ?? []).flatMap(({ name }, index) =>
      podProblems(resolved, blueprintOf(name))
        .filter((problem) => !own.includes(problem))
        .map((problem) => `instances[${index}].${problem}`),
    ),
    ...checkParameters(resolved.parameterFiles, layerParameters(spec)).map((problem) => `configs: ${problem}`),
  ];
}

function sizeProblems({ spec, definition }: Resolved): string[] {
  const { replicas = 1 } = spec;
  const limit = definition.spec.replicasLimit;
  if (limit && (replicas < limit.minReplicas || replicas > limit.maxReplicas)) {
    return [
      `replicas: ${replicas} is outside the ${limit.minReplicas} to ${limit.maxReplicas} that ${definition.metadata.name} allows`,
    ];
  }
  if (
    replicas === 0 &&
    spec.volumeClaimTemplates?.length &&
    spec.persistentVolumeClaimRetentionPolicy?.whenScaled !== 'Retain'
  ) {
    return [
      'replicas: 0 would delete every volume; use `stop: true`, or set persistentVolumeClaimRetentionPolicy.whenScaled to Retain',
    ];
  }
  const { replicas: share } = spec.instanceUpdateStrategy?.rollingUpdate ?? {};
  return share === undefined || /^\d+%?$/.test(String(share))
    ? []
    : [`instanceUpdateStrategy.rollingUpdate.replicas: "${share}" is neither a number nor a percentage`];
}

function nameProblems(resolved: Resolved): string[] {
  const names = [
    ...servicesOf(resolved).map(({ metadata }) => metadata.name),
    ...resolved.instances.map(({ name }) => name),
  ];
  const tooLong = names.find((name) => name.length > MAX_NAME_LENGTH);
  if (tooLong)
    return [
      `name: "${tooLong}" would be longer than ${MAX_NAME_LENGTH} characters; shorten the name of the Cluster or the component`,
    ];
  const misspelt = names.find((name) => !/^[a-z][a-z0-9-]*$/.test(name));
  return misspelt
    ? [`name: "${misspelt}" is not a DNS label; start the Cluster's name with a letter, and use no dots`]
    : [];
}

function referenceProblems({ spec, name, definition, engine }: Resolved): string[] {
  const undeclared = (field: 'services' | 'systemAccounts' | 'configs') => {
    const declared = (definition.spec[field] ?? []).map((entry) => entry.name);
    return (spec[field] ?? []).flatMap((entry, index) =>
      declared.includes(entry.name)
        ? []
        : [`${field}[${index}].name: the definition has no "${entry.name}"; ${choices(declared)}`],
    );
  };
  const accounts = (spec.systemAccounts ?? []).flatMap((account, index) => {
    const isInit = definition.spec.systemAccounts?.some(
      (declared) => declared.name === account.name && declared.initAccount,
    );
    if (account.disabled && isInit) return [`systemAccounts[${index}].disabled: the engine needs "${account.name}"`];
    const problem = passwordProblem(account.passwordConfig);
    return problem ? [`systemAccounts[${index}].passwordConfig: ${problem}`] : [];
  });
  const offline = (spec.offlineInstances ?? []).flatMap((pod, index) =>
    pod.startsWith(`${name}-`) && /-\d+$/.test(pod)
      ? []
      : [`offlineInstances[${index}]: "${pod}" is not the name of a pod of this component, such as ${name}-0`],
  );
  return [
    ...undeclared('services'),
    ...(engine.addsAccounts ? [] : undeclared('systemAccounts')),
    ...undeclared('configs'),
    ...accounts,
    ...offline,
  ];
}

function podProblems(resolved: Resolved, blueprint: Blueprint): string[] {
  const { spec, definition, engine } = resolved;
  const { runtime } = definition.spec;
  const containers = [...runtime.containers, ...(runtime.initContainers ?? [])];
  const mounted = new Set(containers.flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name)));
  for (const { volumeName } of fileSetsOf({ definition })) mounted.delete(volumeName);
  // A misspelt name would leave the data on an emptyDir, beside a claim that nothing writes to.
  const unmounted = (field: string, names: readonly string[]) =>
    names
      .filter((name) => !mounted.has(name))
      .map((name) => `${field}: the definition mounts no volume "${name}"; ${choices([...mounted])}`);
  const volumes = (spec.volumes ?? []).map(({ name }) => name);
  const { requests = {}, limits = {} } = blueprint.resources ?? {};
  return [
    ...unmounted('volumeClaimTemplates', blueprint.claims),
    ...unmounted('volumes', volumes),
    ...volumes
      .filter((name) => blueprint.claims.includes(name))
      .map((name) => `volumes: "${name}" is also a claim template; remove one of them`),
    ...Object.entries(requests)
      .filter(([resource, request]) => amountOf(request) > amountOf(limits[resource] ?? request))
      .map(
        ([resource, request]) =>
          `resources.requests.${resource}: ${request} is more than the limit of ${limits[resource]}`,
      ),
    ...containers
      .filter(({ name, image }) => !image && !blueprint.release.images[name])
      .map(({ name }) => `serviceVersion: no release has an image for the container "${name}"`),
    ...(blueprint.labels?.[LABEL.role] === undefined
      ? []
      : [`labels: ${LABEL.role} follows the engine and cannot be set`]),
    ...overrideProblems(resolved, blueprint),
    ...engine.check(blueprint),
  ];
}
