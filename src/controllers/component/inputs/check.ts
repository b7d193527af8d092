// The checks of what a Cluster supplies to a definition: service references, templates and host ports.
import { choices } from '../../../api/problems.ts';
import { isBuiltIn } from '../../definitions/catalogue.ts';
import type { Resolved } from '../resolve.ts';

export function inputProblems(resolved: Resolved): string[] {
  return [...serviceRefProblems(resolved), ...templateProblems(resolved), ...networkProblems(resolved)];
}

function serviceRefProblems({ spec: { serviceRefs = [] }, definition }: Resolved): string[] {
  const declared = definition.spec.serviceRefDeclarations ?? [];
  const names = declared.map(({ name }) => name);
  return [
    ...serviceRefs.flatMap(({ name }, index) =>
      names.includes(name) ? [] : [`serviceRefs[${index}].name: the definition has no "${name}"; ${choices(names)}`],
    ),
    ...declared
      .filter(({ name, optional }) => !optional && !serviceRefs.some((given) => given.name === name))
      .map(({ name }) => `serviceRefs: ${definition.metadata.name} needs one named "${name}"`),
  ];
}

function templateProblems({ spec: { configs = [] }, definition }: Resolved): string[] {
  return configs.flatMap(({ configMap }, index) =>
    configMap && isBuiltIn(definition)
      ? [`configs[${index}].configMap: not supported for a built-in engine; set parameters in \`variables\``]
      : [],
  );
}

function networkProblems({ spec: { network = {} }, definition }: Resolved): string[] {
  const { hostNetwork, runtime } = definition.spec;
  if (network.hostNetwork && !hostNetwork && !runtime.hostNetwork)
    return [`network.hostNetwork: not supported by ${definition.metadata.name}; remove it`];
  if (network.hostPorts?.length && isBuiltIn(definition))
    return ['network.hostPorts: not supported for a built-in engine; use a Service for each pod'];
  const ports = runtime.containers.flatMap((container) => container.ports?.flatMap(({ name }) => name ?? []) ?? []);
  return (network.hostPorts ?? []).flatMap(({ name }, index) =>
    ports.includes(name)
      ? []
      : [`network.hostPorts[${index}].name: the definition has no port "${name}"; ${choices(ports)}`],
  );
}
