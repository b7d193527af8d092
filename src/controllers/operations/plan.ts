// Works out what a request would change, or why it cannot: at its turn, and ahead of it. Pure.
import type { OpsRequest } from '../../api/kinds.ts';
import type { Edit } from '../../api/operations.ts';
import { type Checked, invalid, summarise } from '../../api/problems.ts';
import { clusterProblems, reversed, withEdits } from './edits.ts';
import type { Operation, Scene } from './operation.ts';
import { operationOf } from './operations.ts';
import { byCreation } from './queue.ts';
import { hasEnded, isUnderWay } from './status.ts';
import { targetsOf } from './target.ts';
import { whyNotOnTranslation } from './translated.ts';

export function plan(scene: Scene, operation: Operation): Checked<Edit[]> {
  const misdirected = whyNotOnTranslation(scene);
  if (misdirected) return invalid(misdirected);
  const planned = operation.plan(scene);
  if (!planned.ok) return planned;
  const edits = planned.value;
  const stopped = operation.worksWhenStopped ? undefined : targetsOf(scene, edits).find(({ spec }) => spec.stop);
  if (stopped) return invalid(`spec.${operation.field}: ${stopped.name} is stopped; start it first`);

  const fields = new Set<string>();
  for (const { kind, target, name, path } of edits) {
    const field = JSON.stringify([kind, target, name, path]);
    if (fields.has(field)) return invalid(`spec.${operation.field}: sets ${path.join('.')} twice; list each once`);
    fields.add(field);
  }
  const problems = clusterProblems(scene, edits);
  if (problems.length === 0) return planned;
  return invalid(`The Cluster would be invalid: ${summarise(problems)}`);
}

/** The problems of a request that is bad now, if those under way go back, and after each of the others in turn. */
export function certainProblems(
  scene: Scene,
  operation: Operation,
  siblings: readonly OpsRequest[],
): readonly string[] {
  const forecast = (cluster: Scene['cluster'], request = scene.request): Scene => ({
    ...scene,
    cluster,
    request,
    isForecast: true,
  });
  const present = plan(forecast(scene.cluster), operation);
  if (present.ok) return [];

  const others = siblings
    .filter((other) => other.metadata.uid !== scene.request.metadata.uid && !hasEnded(other))
    .toSorted((a, b) => Number(isUnderWay(b)) - Number(isUnderWay(a)) || byCreation(a, b));
  let cluster = withEdits(scene.cluster, reversed(others.flatMap(({ status }) => status?.edits ?? [])));
  const outcomes = [cluster];
  for (const other of others) {
    cluster = withEdits(cluster, other.status?.edits ?? likelyEdits(forecast(cluster, other)));
    outcomes.push(cluster);
  }
  return outcomes.some((outcome) => plan(forecast(outcome), operation).ok) ? [] : present.problems;
}

function likelyEdits(scene: Scene): readonly Edit[] {
  const operation = operationOf(scene.request);
  const planned = operation && plan(scene, operation);
  return planned?.ok ? planned.value : [];
}
