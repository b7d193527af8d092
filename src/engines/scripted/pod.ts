// Fits a pod out for its actions: their variables, a volume for their state, and the containers that they run in.
//
// The outcome is noted on the pod. During a rollout, pods differ from each other and from the definition.
import * as z from 'zod';
import { type Action, namedActions, selectorOf } from '../../api/actions.ts';
import type { Container, EnvVar, Pod } from '../../api/core.ts';
import type { PodPlan } from '../engine.ts';

const LAYOUT = 'keelson.dev/actions';
const VOLUME = 'keelson-actions';
export const JOBS = '/keelson/actions';
/** The init container in which a new member waits for its data, and the file that lets it go on. */
export const LOADER = 'data-load';
export const LOADED = `${JOBS}/loaded`;

const layout = z.object({
  /** By action: its container, or for a request, its port. */
  places: z.record(z.string(), z.union([z.string(), z.int()])).default({}),
  /** The names in the actions' `env`. */
  env: z.array(z.string()).default([]),
  /** The variables that the pod sets itself, and which therefore beat the definition's `vars`. */
  fixed: z.array(z.string()).default([]),
});
export type Layout = z.infer<typeof layout>;

export const layoutOf = ({ metadata }: Pod): Layout => layout.parse(JSON.parse(metadata.annotations?.[LAYOUT] ?? '{}'));

/** The server shares its container with the actions, and must not see their variables under names that it may read. */
export const hiddenName = (name: string): string => `KEELSON_ACTION_${name.replaceAll(/\W/g, '_')}`;

function hide(variables: readonly EnvVar[]): EnvVar[] {
  return variables.map((variable, index) => {
    const isEarlier = (name?: string) => variables.slice(0, index).some((earlier) => earlier.name === name);
    const value = variable.value?.replaceAll(/\$\$|\$\(([^)]+)\)|\$\([^)]*$/g, (reference, name?: string) =>
      name && isEarlier(name) ? `$(${hiddenName(name)})` : reference,
    );
    return { ...variable, name: hiddenName(variable.name), value };
  });
}

const waitWhile = (condition: string, seconds: number): string[] => [
  'sh',
  '-c',
  `trap 'exit 1' TERM; while ${condition}; do sleep ${seconds} & wait $!; done`,
];

/** A container that runs nothing of its own, and sees what `lender` sees. */
function beside(lender: Container, name: string, image: string | undefined, command: string[]): Container {
  const { env, envFrom, volumeMounts, securityContext, imagePullPolicy } = lender;
  return { name, image, command, env, envFrom, volumeMounts, securityContext, imagePullPolicy };
}

export function fitOut(pod: Pod, { definition, shardingActions, images, needsData }: PodPlan): Pod {
  const actions = namedActions(definition, shardingActions);
  const [main] = pod.spec?.containers ?? [];
  if (!pod.spec || !main || actions.length === 0) return pod;
  const { containers, initContainers = [], volumes = [] } = pod.spec;

  const all = actions.flatMap(([, { exec }]) => exec?.env ?? []);
  const env = all.filter(({ name }, index) => all.findIndex((first) => first.name === name) === index);
  const equip = (container: Container): Container => ({
    ...container,
    env: [...(container.env ?? []), ...hide(env)],
    volumeMounts: [...(container.volumeMounts ?? []), { name: VOLUME, mountPath: JOBS }],
  });

  const imageOf = ([name, { exec }]: readonly [string, Action]) =>
    Object.entries(images).find(([key]) => key.toLowerCase() === name.split('/')[0]?.toLowerCase())?.[1] ?? exec?.image;
  // Charts name these on one action and mean them for all.
  const usualImage = actions.map(imageOf).find(Boolean);
  const usualContainer = actions.map(([, { exec }]) => exec?.container).find(Boolean);

  const places: Layout['places'] = {};
  const sidecars = new Map<string, Container>();
  const loaders: Container[] = [];
  const lenders = new Set<Container>();
  for (const entry of actions) {
    const [name, action] = entry;
    if (action.http) {
      const named = containers.flatMap(({ ports = [] }) => ports).find((port) => port.name === action.http?.port);
      places[name] = named?.containerPort ?? (Number(action.http.port) || 0);
      continue;
    }
    const image = imageOf(entry) || (action.exec?.container ? undefined : usualImage);
    const wanted = action.exec?.container || usualContainer;
    const lender = containers.find((one) => (wanted ? one.name === wanted : one.image === image)) ?? main;
    lenders.add(lender);
    // A newcomer's server may be unable to start until it has joined, so its join cannot depend on that container.
    const joinsItself = name === 'memberJoin' && !selectorOf(action).targetPodSelector;
    if (name === 'dataLoad') {
      places[name] = LOADER;
      if (needsData) loaders.push(beside(lender, LOADER, image ?? lender.image, waitWhile(`[ ! -e ${LOADED} ]`, 1)));
    } else if (image && (image !== lender.image || joinsItself)) {
      const key = `${lender.name} ${image}`;
      const sidecar = sidecars.get(key) ?? beside(lender, `actions-${sidecars.size}`, image, waitWhile(':', 3600));
      sidecars.set(key, sidecar);
      places[name] = sidecar.name;
    } else places[name] = lender.name;
  }

  const used = new Set(Object.values(places));
  const fixed = [...new Set([...lenders].flatMap((lender) => lender.env?.map(({ name }) => name) ?? []))];
  const noted = JSON.stringify({ places, env: env.map(({ name }) => name), fixed } satisfies Layout);
  return {
    ...pod,
    metadata: { ...pod.metadata, annotations: { ...pod.metadata.annotations, [LAYOUT]: noted } },
    spec: {
      ...pod.spec,
      initContainers: [...initContainers, ...loaders.map(equip)],
      containers: [...containers, ...sidecars.values()].map((one) => (used.has(one.name) ? equip(one) : one)),
      volumes: [...volumes, { name: VOLUME, emptyDir: {} }],
    },
  };
}

/** The state of the container that an action runs in, while that is running. */
export function runningIn(pod: Pod | undefined, container: string): { id?: string; since?: string } | undefined {
  const statuses = [...(pod?.status?.containerStatuses ?? []), ...(pod?.status?.initContainerStatuses ?? [])];
  const { containerID: id, state } = statuses.find(({ name }) => name === container) ?? {};
  return state?.running && { id, since: state.running.startedAt };
}

export function containerFor(pod: Pod, name: string, { exec }: Action): string {
  const place = layoutOf(pod).places[name];
  return typeof place === 'string' ? place : exec?.container || (pod.spec?.containers[0]?.name ?? '');
}
