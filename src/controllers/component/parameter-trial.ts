// Makes a change of parameters all or nothing. New values are on trial until every member runs them; if they are
// invalid, or a member does not come back with them, the last good ones stay or come back into force.
import { ANNOTATION } from '../../api/labels.ts';
import { type ComponentParameterStatus, componentParameterSchema } from '../../api/parameters.ts';
import { check, summarise } from '../../api/problems.ts';
import type { Parameters } from '../../engines/engine.ts';
import { digest } from '../digest.ts';
import type { ComponentParameter } from '../../api/kinds.ts';
import { checkParameters, layerParameters, revisionOf } from './parameters.ts';
import type { ComponentRecord } from './record.ts';
import type { Resolved } from './resolve.ts';

export interface Choice {
  readonly asked: Parameters;
  readonly inForce: Parameters;
  /** Why what was asked for is not in force. */
  readonly refusal?: Required<Pick<ComponentParameterStatus, 'phase' | 'message'>>;
}

export function chooseParameters(
  { spec, parameterFiles }: Resolved,
  { record, overrides }: { record?: ComponentRecord; overrides?: ComponentParameter },
): Choice {
  const asked = layerParameters(spec, overrides?.spec);
  const fallback = record?.goodParameters ?? layerParameters(spec);
  const parsed = overrides && check(componentParameterSchema, overrides);
  const problems = parsed && !parsed.ok ? parsed.problems : checkParameters(parameterFiles, asked);
  if (problems.length > 0)
    return { asked, inForce: fallback, refusal: { phase: 'MergeFailed', message: summarise(problems) } };
  if (record?.rejected?.digest !== digest(asked)) return { asked, inForce: asked };
  return { asked, inForce: fallback, refusal: { phase: 'FailedAndPause', message: record.rejected.message } };
}

interface Trial {
  readonly resolved: Resolved;
  readonly record: ComponentRecord;
  readonly choice: Choice;
  readonly members: readonly {
    readonly name: string;
    readonly serving?: boolean;
    readonly failure?: string;
    readonly pod?: { readonly metadata: { readonly annotations?: Record<string, string> } };
  }[];
}

const revisionRunBy = ({ pod }: Trial['members'][number]) => pod?.metadata.annotations?.[ANNOTATION.configRevision];

export function allRunParameters({ resolved, choice, members }: Trial): boolean {
  const revision = revisionOf(resolved.parameterFiles, choice.inForce);
  return !resolved.halt && members.every((member) => member.serving && revisionRunBy(member) === revision);
}

/** How the dynamic parameters have fared. */
interface Live {
  readonly applied: boolean;
  readonly refusal?: ComponentRecord['rejected'];
}

/** The record with the trial's verdict, where there is one yet. */
export function judgeParameters(trial: Trial, live: Live): ComponentRecord {
  const {
    resolved: { parameterFiles },
    record,
    choice: { asked, refusal },
    members,
  } = trial;
  if (refusal) return record;
  if (live.refusal?.digest === digest(asked) && record.goodParameters) return { ...record, rejected: live.refusal };
  if (live.applied && allRunParameters(trial)) return { ...record, goodParameters: asked, rejected: undefined };

  const revision = revisionOf(parameterFiles, asked);
  const onTrial = record.goodParameters && revisionOf(parameterFiles, record.goodParameters) !== revision;
  const casualty = onTrial ? members.find((member) => member.failure && revisionRunBy(member) === revision) : undefined;
  return {
    ...record,
    rejected: casualty && { digest: digest(asked), message: `${casualty.name} ${casualty.failure}` },
  };
}
