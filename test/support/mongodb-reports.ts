// Groups and reports for the unit tests of MongoDB's planners.
import type { Fate, Group, Member } from '../../src/engines/engine.ts';
import { addressOf } from '../../src/engines/mongodb/access.ts';
import type { Leadership, ServerReport, State } from '../../src/engines/mongodb/report.ts';

export interface Sketch {
  /** `down` gives no report. */
  readonly state?: State | 'down';
  readonly fate?: Fate;
  /** Null for a member that is not in the configuration. */
  readonly votes?: 0 | 1 | null;
  readonly series?: string;
  readonly behind?: boolean;
}

/** Members are voting secondaries unless said otherwise, and are named `name-0`, `name-1` and so on. */
export function sketch(sketches: readonly Sketch[], leadership: Partial<Leadership> = {}, fields: Partial<Group> = {}) {
  const { name = 'db' } = fields;
  const members = sketches.map(({ fate = 'stay' }, id): Member => {
    const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: `${name}-${id}` } };
    return { name: pod.metadata.name, id, ordinal: id, host: `${name}-${id}.headless`, fate, pod };
  });
  const all = members.map((member, index) => ({
    member,
    ...({ state: 'secondary', votes: 1, series: '8.0', ...sketches[index] } as const),
  }));
  const seats = all.flatMap(({ member, votes }) =>
    votes === null ? [] : [{ _id: member.id, host: addressOf(member), votes, priority: votes }],
  );
  const led: Leadership = {
    term: 1,
    config: { version: 5, members: seats },
    committed: true,
    following: all
      .filter(({ state, behind }) => state === 'secondary' && !behind)
      .map(({ member }) => addressOf(member)),
    compatibility: { version: '8.0' },
    users: {},
    ...leadership,
  };
  const reports = new Map<string, ServerReport>();
  for (const { member, state, series } of all) {
    if (state !== 'down')
      reports.set(member.name, {
        steady: true,
        state,
        series,
        settings: {},
        leadership: state === 'primary' ? led : undefined,
      });
  }
  const group: Group = {
    name,
    members,
    founding: false,
    parameters: {},
    accounts: {},
    memory: {},
    peers: [],
    ...fields,
  };
  return { group, reports };
}
