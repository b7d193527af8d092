// Shares the parameters and service references that `cluster create` is given among the components. Pure.
import type { ComponentSpec } from '../../api/cluster.ts';
import { choices } from '../../api/problems.ts';
import { fileOf, parameterFilesOf } from '../../controllers/component/parameters.ts';
import { engineOf } from '../../engines/engines.ts';
import type { Slot } from './layout.ts';

/**
 * The `configs` of each slot. A parameter goes to every component whose schema has it. One that no schema has goes to
 * the first, which holds the data, and to those that share its file.
 */
export function firstParametersOf(
  slots: readonly Slot[],
  parameters: Readonly<Record<string, string>> = {},
): ComponentSpec['configs'][] {
  const files = slots.map(({ offers: [offer] }) => {
    const engine = offer && engineOf(offer.definition);
    return offer && engine ? parameterFilesOf(offer, engine, {}) : [];
  });
  const placed = Object.entries(parameters).flatMap(([key, value]) => {
    const candidates = files.map((own, slot) => ({ slot, key, value, file: fileOf(own, key) }));
    const knowing = candidates.filter(({ file }) => file?.schema?.has(key));
    const home = candidates[0]?.file?.rules.fileName;
    if (knowing.length === 0 && !home) throw new Error(`--parameter ${key}: ${slots[0]?.name} has no parameters`);
    return knowing.length > 0 ? knowing : candidates.filter(({ file }) => file?.rules.fileName === home);
  });
  return slots.map((_, index) => {
    const own = placed.filter(({ slot }) => slot === index);
    const configs = [...Map.groupBy(own, ({ file }) => file?.rules.templateName ?? '')].map(([name, entries]) => ({
      name,
      variables: Object.fromEntries(entries.map(({ key, value }) => [key, value])),
    }));
    return configs.length > 0 ? configs : undefined;
  });
}

/** The `serviceRefs` of each slot: those that its definition declares. */
export function serviceRefsOf(
  slots: readonly Slot[],
  descriptors: Readonly<Record<string, string>> = {},
): ComponentSpec['serviceRefs'][] {
  const declared = slots.map(({ offers }) =>
    (offers[0]?.definition.spec.serviceRefDeclarations ?? []).map(({ name }) => name),
  );
  const given = Object.entries(descriptors).map(([name, serviceDescriptor]) => ({ name, serviceDescriptor }));
  const stray = given.find(({ name }) => !declared.flat().includes(name));
  if (stray)
    throw new Error(
      `--service-ref: no component refers to a "${stray.name}"; ${choices([...new Set(declared.flat())])}`,
    );
  return declared.map((names) => {
    const own = given.filter(({ name }) => names.includes(name));
    return own.length > 0 ? own : undefined;
  });
}
