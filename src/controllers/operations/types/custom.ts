// Custom: runs the actions of an OpsDefinition. It edits nothing, so there is nothing to go back on.
import type { OpsDefinition } from '../../../api/kinds.ts';
import type { CustomRun } from '../../../api/ops-definition.ts';
import { type Checked, invalid, summarise, valid } from '../../../api/problems.ts';
import { entryProblems } from '../custom/check.ts';
import { opsDefinitionProblems } from '../custom/definition.ts';
import { advanceRun, stopCommands, stopRuns } from '../custom/runs.ts';
import { planEach } from '../edits.ts';
import type { Item, Operation, Progress, Scene } from '../operation.ts';

const POLL_MS = 250;
const FIRST: CustomRun = { action: 0 };

function definitionFor({ request, opsDefinition }: Scene): Checked<OpsDefinition> {
  const name = request.spec.custom?.opsDefinitionName;
  if (!name) return invalid('spec.custom: is required');
  if (!opsDefinition) return invalid(`spec.custom.opsDefinitionName: there is no OpsDefinition "${name}"`);
  const problems = opsDefinitionProblems(opsDefinition);
  return problems.length > 0
    ? invalid(`OpsDefinition ${name} is unavailable: ${summarise(problems)}`)
    : valid(opsDefinition);
}

function runsOf({ request }: Scene) {
  const stored = new Map(Object.entries(request.status?.runs ?? {}));
  return (request.spec.custom?.components ?? []).map((entry) => ({
    entry,
    run: stored.get(entry.componentName) ?? FIRST,
  }));
}

function concurrencyOf({ request }: Scene): number {
  const { maxConcurrentComponents: given = 0, components = [] } = request.spec.custom ?? {};
  const amount = String(given).endsWith('%')
    ? Math.ceil((components.length * Number.parseInt(String(given))) / 100)
    : Number(given);
  return amount === 0 ? Infinity : amount;
}

export const custom: Operation = {
  field: 'custom',
  condition: 'CustomOperation',
  hasOwnQueue: true,
  plan(scene) {
    const definition = definitionFor(scene);
    if (!definition.ok) return definition;
    if (!(concurrencyOf(scene) > 0))
      return invalid('spec.custom.maxConcurrentComponents: write a number or a percentage');
    const entries = scene.request.spec.custom?.components;
    if (new Set(entries?.map(({ componentName }) => componentName)).size !== entries?.length)
      return invalid('spec.custom.components: list each once');
    return planEach(scene, 'spec.custom.components', entries, (entry, { components }) => {
      const problems = entryProblems(scene, definition.value, entry, components);
      return problems.length > 0 ? invalid(...problems) : valid([]);
    });
  },
  follow,
  async carryOn({ store }, scene) {
    const definition = scene.opsDefinition;
    const runs = Object.fromEntries(runsOf(scene).map(({ entry, run }) => [entry.componentName, run]));
    const open = runsOf(scene).filter(({ run }) => run.action < (definition?.spec.actions.length ?? 0));
    for (const { entry, run } of open.slice(0, concurrencyOf(scene))) {
      if (definition) runs[entry.componentName] = await advanceRun(store, scene, definition, entry, run);
    }
    return { status: { runs }, wakeAt: scene.now + POLL_MS };
  },
  callOff: ({ store }, request) => stopRuns(store, request),
  forget: stopCommands,
  whyNoWayBack: () => 'What its actions have done stays done',
};

function follow(scene: Scene): Progress {
  const definition = definitionFor(scene);
  if (!definition.ok) return { items: [], failure: summarise(definition.problems) };
  const { actions } = definition.value.spec;
  const runs = runsOf(scene);
  const wordsOf = (found?: (typeof runs)[number]) =>
    found && `${found.entry.componentName}: ${found.run.message ?? 'starting an action'}`;
  return {
    items: runs.flatMap(({ run }) =>
      actions.map(({ name }, index): Item => ({
        objectKey: `Action/${name}`,
        status: index < run.action ? 'Succeed' : 'Processing',
      })),
    ),
    waiting: wordsOf(runs.find(({ run }) => run.action < actions.length)),
    failure: wordsOf(runs.find(({ run }) => run.failed)),
  };
}
