// An engine that lives in memory and notes each step that would have harmed a real one. It shows what the controllers
// do under faults, and nothing about any database.
import {
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
  ShardingDefinition,
} from '../../src/api/kinds.ts';
import { builtIn, builtInName } from '../../src/engines/built-in.ts';
import { done, wait } from '../../src/engines/engine.ts';
import { ENGINES } from '../../src/engines/engines.ts';

const SLOTS = 6;

/** By `<namespace>/<component>`. */
export const groups = new Map<string, { voters: string[]; leader: string; limit?: string; slots: number }>();
/** Each opens with its namespace. */
export const harms: string[] = [];
/** By namespace, how often leadership has moved. */
export const elections = new Map<string, number>();

const namespaceOf = (group) => group.members[0]?.host.split('.')[2];
const stateOf = (group) => groups.get(`${namespaceOf(group)}/${group.name}`);
const listeners = new Set<() => void>();

const step = (message, change) => ({
  kind: 'step',
  reason: 'Model',
  message,
  async run() {
    change();
    listeners.forEach((listener) => listener());
  },
});

/** What the members that answered say. All say the same, though some may be out of date. */
const heard = (reports) => [...reports.values()].at(0)?.state;

function handOver(group, reports, candidate?) {
  const state = heard(reports);
  const heir =
    candidate ??
    group.members.find(
      ({ name, fate }) =>
        name !== state?.leader && fate === 'stay' && reports.has(name) && state?.voters.includes(name),
    );
  if (!heir) return group.members.length === 1 ? done : wait('Waiting for an heir');
  return step(`Handing over to ${heir.name}`, () => {
    stateOf(group).leader = heir.name;
    elections.set(namespaceOf(group), (elections.get(namespaceOf(group)) ?? 0) + 1);
  });
}

function converge(group, reports) {
  const state = heard(reports);
  const names = group.members.map(({ name }) => name);
  if (!state) {
    if (!group.founding || reports.size < names.length) return wait('Waiting for the members');
    return step('Founding', () => {
      if (stateOf(group)) harms.push(`${namespaceOf(group)}: ${group.name} was founded twice`);
      groups.set(`${namespaceOf(group)}/${group.name}`, { voters: names, leader: names[0], slots: 0 });
    });
  }
  const joiner = group.members.find(({ name, fate }) => fate !== 'leave' && !state.voters.includes(name));
  if (joiner && !reports.has(joiner.name)) return wait(`Waiting for ${joiner.name}`);
  const setVoters = (change) => () => void (stateOf(group).voters = [...new Set(change(stateOf(group).voters))]);
  if (joiner)
    return step(
      `Adding ${joiner.name}`,
      setVoters((voters) => [...voters, joiner.name]),
    );
  const leaver = group.members.find(({ name, fate }) => fate === 'leave' && state.voters.includes(name));
  if (leaver?.name === state.leader) return handOver(group, reports);
  if (leaver)
    return step(
      `Dropping ${leaver.name}`,
      setVoters((voters) => voters.filter((name) => name !== leaver.name)),
    );
  const limit = group.parameters.limit ?? undefined;
  return state.limit === limit ? done : step('Setting the limit', () => (stateOf(group).limit = limit));
}

function connect({ changed }) {
  const probed = new Set<string>();
  const listener = () => probed.forEach((name) => changed(name));
  listeners.add(listener);
  return {
    async probe(pod, group) {
      probed.add(pod.metadata.name);
      return { steady: true, state: structuredClone(stateOf(group)) };
    },
    view(group, reports) {
      const state = heard(reports);
      const viewOf = ({ name }) => {
        const counted = state?.voters.includes(name);
        const serving = reports.has(name) && counted;
        return [
          name,
          { counted, serving, role: serving ? (name === state.leader ? 'leader' : 'follower') : undefined },
        ];
      };
      return { available: state !== undefined, leader: state?.leader, members: new Map(group.members.map(viewOf)) };
    },
    converge,
    mayStop: () => done,
    handOver,
    close: () => listeners.delete(listener),
  };
}

/** Moves one slot at a step. */
const shard = () => ({
  converge(shards) {
    if (!shards.every(({ reports }) => heard(reports))) return wait('Waiting for the shards');
    const slotsOf = ({ reports }) => heard(reports).slots;
    const staying = shards.filter(({ fate }) => fate === 'stay').toSorted((a, b) => slotsOf(a) - slotsOf(b));
    const [poorest] = staying;
    if (shards.every((one) => slotsOf(one) === 0))
      return step('Assigning the slots', () => (stateOf(poorest.group).slots = SLOTS));
    const giver =
      shards.find((one) => one.fate === 'leave' && slotsOf(one) > 0) ??
      staying.findLast((one) => slotsOf(one) > slotsOf(poorest) + 1);
    return giver
      ? step(`Moving a slot of ${giver.group.name}`, () => {
          const moved = Math.min(1, stateOf(giver.group).slots);
          stateOf(giver.group).slots -= moved;
          stateOf(poorest.group).slots += moved;
        })
      : done;
  },
  holdings: (shards) =>
    new Map(
      shards
        .filter(({ fate }) => fate !== 'stay')
        .map(({ group, reports }) => {
          const slots = heard(reports)?.slots;
          return [
            group.name,
            slots === undefined
              ? { kind: 'unknown' }
              : slots
                ? { kind: 'data', amount: `${slots} slots` }
                : { kind: 'nothing' },
          ];
        }),
    ),
  awaitCopies: async () => {},
  close() {},
});

const definitionsOf = (engine) => [
  builtIn(engine, ComponentDefinition, builtInName(engine), {
    podManagementPolicy: 'Parallel',
    roles: [
      { name: 'leader', updatePriority: 2, participatesInQuorum: true, isExclusive: true },
      { name: 'follower', updatePriority: 1, participatesInQuorum: true },
    ],
    services: [
      { name: 'default', roleSelector: 'leader', spec: { ports: [{ name: 'db', port: 1 }] } },
      {
        name: 'direct',
        serviceName: 'direct',
        podService: true,
        disableAutoProvision: true,
        spec: { ports: [{ name: 'db', port: 1 }] },
      },
    ],
    systemAccounts: [{ name: 'root', initAccount: true }],
    configs: [{ name: 'config', volumeName: 'config', restartOnFileChange: true, externalManaged: true }],
    runtime: { containers: [{ name: 'db', volumeMounts: [{ name: 'data', mountPath: '/data' }] }] },
  }),
  builtIn(engine, ComponentVersion, builtInName(engine), {
    compatibilityRules: [{ compDefs: [builtInName(engine)], releases: ['1.0.0', '1.1.0'] }],
    releases: ['1.0.0', '1.1.0'].map((name) => ({ name, serviceVersion: name, images: { db: `model:${name}` } })),
  }),
  builtIn(engine, ParametersDefinition, builtInName(engine), {
    componentDef: builtInName(engine),
    templateName: 'config',
    fileName: 'db.properties',
    fileFormatConfig: { format: 'properties' },
    parametersSchema: { cue: '#Model: {\n limit?: int\n threads?: int\n}', topLevelKey: 'Model' },
    dynamicParameters: ['limit'],
  }),
];

const engineOf = (name) => ({
  name,
  definitions: definitionsOf(name),
  defaults: { config: { 'db.properties': 'threads=1\n' } },
  generate: () => ({}),
  environment: () => [],
  readAtStart: [],
  check: () => [],
  connect,
});
const sharding = builtIn('slots', ShardingDefinition, 'slots', {
  template: { compDef: 'slots' },
  provisionStrategy: 'Parallel',
  systemAccounts: [{ name: 'root', shared: true }],
});
(ENGINES as unknown[]).push(engineOf('model'), {
  ...engineOf('slots'),
  shard,
  definitions: [...definitionsOf('slots'), sharding],
});

const volumeClaimTemplates = [{ name: 'data', spec: { resources: { requests: { storage: '1Gi' } } } }];

export const replicated = (fields = {}) => ({
  componentSpecs: [
    { name: 'main', componentDef: 'model', serviceVersion: '1.0.0', replicas: 3, volumeClaimTemplates, ...fields },
  ],
});
export const sharded = (shards) => ({
  shardings: [{ name: 'shard', shardingDef: 'slots', shards, template: { replicas: 2, volumeClaimTemplates } }],
});
