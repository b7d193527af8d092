// A real API server with simulated nodes, and in it one namespace for each trial.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll } from 'vitest';
import { Claim, ConfigMap, defineKind, DisruptionBudget, Pod, Secret, Service } from '../../src/api/core.ts';
import { Cluster, Component, ComponentParameter, OpsRequest } from '../../src/api/kinds.ts';
import { ANNOTATION, LABEL } from '../../src/api/labels.ts';
import { Cache } from '../../src/kube/cache.ts';
import { requestsFor } from '../support/requests.ts';
import { startControlPlane } from '../support/simulation.ts';
import { eventually } from '../support/wait.ts';
import { elections, groups, harms } from './model.ts';
import { type Faults, startOperator } from './operator.ts';

const Namespace = defineKind('v1', 'Namespace', 'namespaces', false);
const PARTS = [Component, ComponentParameter, Pod, Claim, Secret, ConfigMap, Service, DisruptionBudget];

/** `npm run test:faults` sets it, for every crash point and many more chains. */
export const IS_LONG = process.env.KEELSON_TEST_LONG !== undefined;
export const SEED = Number(process.env.KEELSON_TEST_SEED ?? 1);

/** Returns a way to start a trial. */
export function useWorld() {
  let plane;
  let trials = 0;
  const deletions: string[] = [];
  beforeAll(async () => {
    plane = await startControlPlane();
    for (const kind of PARTS) {
      const cache = new Cache(plane.client, kind);
      cache.onChange((current, previous) => {
        if (!previous || current?.metadata.uid === previous.metadata.uid) return;
        const { namespace, name, labels = {} } = previous.metadata;
        deletions.push(`${namespace}: ${kind.kind} ${name}`);
        const state = groups.get(`${namespace}/db-${labels[LABEL.component]}`);
        const isNeeded = labels[LABEL.sharding] ? state?.slots > 0 : state?.voters.includes(labels[LABEL.pod]);
        if (kind === Claim && isNeeded) harms.push(`${namespace}: ${name} was deleted with data that is needed`);
      });
      await cache.start(plane.signal);
    }
  });
  afterAll(() => plane?.stop());
  return async () => {
    const namespace = `trial-${trials++}`;
    await plane.client.create(Namespace, { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
    return trialIn(plane.client, namespace, deletions);
  };
}

function trialIn(client, namespace, deletions) {
  const ref = { namespace, name: 'db' };
  const own = (lines) =>
    lines.filter((line) => line.startsWith(`${namespace}: `)).map((line) => line.slice(namespace.length + 2));
  const statuses = async () =>
    JSON.stringify(
      [await client.list(Cluster, { namespace }), await client.list(Component, { namespace })]
        .flat()
        .map(({ status }) => status),
    );
  const trial = {
    client,
    namespace,
    operator: startOperator(client, namespace),
    requests: requestsFor(client, ref),
    async restart(faults?: Faults) {
      await trial.operator.stop();
      trial.operator = startOperator(client, namespace, faults);
    },
    apply: (spec) =>
      client.apply(Cluster, {
        apiVersion: Cluster.apiVersion,
        kind: 'Cluster',
        metadata: ref,
        spec: { terminationPolicy: 'Delete', ...spec },
      }),
    async remove() {
      for (const key of groups.keys()) if (key.startsWith(`${namespace}/`)) groups.delete(key);
      await client.delete(Cluster, ref);
    },
    resourceVersion: async () => (await client.snapshot(Cluster, { namespace }, () => 0)).resourceVersion,
    /** The Cluster is gone, or has come to rest on its latest spec with no request under way. */
    settle: () =>
      eventually(
        `${namespace} to settle`,
        async () => {
          const requests = await client.list(OpsRequest, { namespace });
          const cluster = await client.get(Cluster, ref);
          const { observedGeneration, phase, components, shardings } = cluster?.status ?? {};
          const isAtRest =
            observedGeneration === cluster?.metadata.generation &&
            ['Running', 'Stopped'].includes(phase) &&
            Object.values({ ...components, ...shardings }).every(({ upToDate }) => upToDate);
          return !cluster || (isAtRest && requests.every(({ status }) => status?.completionTimestamp));
        },
        { seconds: 30, explain: statuses },
      ),
    /** Waits until the operator has written nothing for this long, and fails if it never stops. */
    quiet: (ms = 200) =>
      eventually(
        'the writes to end',
        async () => {
          const before = trial.operator.writes();
          await sleep(ms);
          return trial.operator.writes() === before;
        },
        { seconds: 30, explain: statuses },
      ),
    deleted: () => own(deletions).toSorted(),
    harms: () => own(harms),
    elections: () => elections.get(namespace) ?? 0,
    state: () => stateOf(client, namespace),
    [Symbol.asyncDispose]: () => trial.operator.stop(),
  };
  return trial;
}

/** All that should not depend on how the namespace came to be as it is. */
async function stateOf(client, namespace) {
  const objects = (await Promise.all([...PARTS, OpsRequest].map((kind) => client.list(kind, { namespace })))).flat();
  const described = objects.map(
    ({ kind, metadata: { name, labels = {}, annotations = {} }, spec = {}, data, status }) => {
      if (kind === 'OpsRequest') return [`${kind} ${spec.type}`, status.phase];
      const { clusterIP: _, clusterIPs: __, ...content } = spec;
      const { [LABEL.role]: role, ...steady } = labels;
      const files = name.endsWith('-record')
        ? JSON.parse(data.record).members.map((member) => member.name)
        : kind === 'Secret'
          ? Object.keys(data)
          : data;
      const isWished = ANNOTATION.switchover in annotations || ANNOTATION.drain in annotations;
      return [`${kind} ${name}`, { labels: steady, hasRole: role !== undefined, isWished, content, files }];
    },
  );
  const engine = [...groups]
    .filter(([key, { slots }]) => key.startsWith(`${namespace}/`) && (slots > 0 || key.endsWith('main')))
    .map(([key, { voters, limit, slots }]) => [`Engine ${key}`, { voters: voters.toSorted(), limit, slots }]);
  const text = JSON.stringify(Object.fromEntries([...described, ...engine]), (key, value) =>
    key === 'secretRefRevision' ? undefined : value,
  );
  return JSON.parse(text.replaceAll(namespace, 'trial'));
}
