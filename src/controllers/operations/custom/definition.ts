// Checks an OpsDefinition, and says in its status whether it can be used.
import * as z from 'zod';
import { OpsDefinition } from '../../../api/kinds.ts';
import { opsDefinitionSchema } from '../../../api/ops-definition.ts';
import { checkSpec, choices, summarise, thrownBy } from '../../../api/problems.ts';
import { loadSchema } from '../../../config/schema.ts';
import { parseTemplate } from '../../../config/templates/syntax.ts';
import type { ControllerFactory } from '../../controller.ts';

const podSpec = z.looseObject({ containers: z.array(z.looseObject({ name: z.string() })).min(1) });

export function opsDefinitionProblems(definition: OpsDefinition): readonly string[] {
  const parsed = checkSpec(opsDefinitionSchema, definition);
  if (!parsed.ok) return parsed.problems;
  const { actions, podInfoExtractors = [], preConditions = [], parametersSchema } = definition.spec;
  const extractors = podInfoExtractors.map(({ name }) => name);
  return [
    ...thrownBy('spec.parametersSchema', () => loadSchema({ jsonSchema: parametersSchema?.openAPIV3Schema })),
    ...preConditions.flatMap(({ rule }, index) =>
      thrownBy(`spec.preConditions[${index}]`, () => parseTemplate(rule?.expression ?? '')),
    ),
    ...actions.flatMap(({ workload, exec }, index) => {
      const extractor = (workload ?? exec)?.podInfoExtractorName;
      if (!workload === !exec) return [`spec.actions[${index}]: give either workload or exec`];
      if (extractor && !extractors.includes(extractor))
        return [`spec.actions[${index}]: there is no extractor "${extractor}"; ${choices(extractors)}`];
      return workload && !podSpec.safeParse(workload.podSpec).success
        ? [`spec.actions[${index}].workload.podSpec: list at least one named container`]
        : [];
    }),
  ];
}

export const opsDefinitionController: ControllerFactory = ({ store }, enqueue) => {
  store.cache(OpsDefinition).onChange((current) => current && enqueue(current.metadata.name));
  return {
    name: 'ops-definition',
    async reconcile(name) {
      const definition = store.get(OpsDefinition, { name });
      if (!definition) return;
      const problems = opsDefinitionProblems(definition);
      await store.setStatus(OpsDefinition, definition, {
        observedGeneration: definition.metadata.generation,
        phase: problems.length > 0 ? 'Unavailable' : 'Available',
        message: summarise(problems) || undefined,
      });
    },
  };
};
