// How inputs reach the pods, and how a component carries on with the last good ones while they cannot be had.
import * as z from 'zod';
import { ConfigMap, type Container, type EnvVar, Secret } from '../../../api/core.ts';
import { ANNOTATION } from '../../../api/labels.ts';
import type { Group } from '../../../engines/engine.ts';
import { annotationOf } from '../../annotation.ts';
import { isOwnedBy, type Store } from '../../store.ts';
import { type Configuration, storedFilesOf } from '../files.ts';
import { ownedObject } from '../metadata.ts';
import type { Resolved } from '../resolve.ts';
import type { Shortfall, Supply } from './inputs.ts';
import { environmentName, referenceKey } from './sources.ts';
import { decode } from './surroundings.ts';

/** What the ConfigMaps' own data does not tell of the last good inputs. */
const note = z.object({
  format: z.literal(1),
  env: z.array(z.custom<EnvVar>()),
  references: z.record(z.string(), z.record(z.string(), z.string())),
  stamp: z.string().optional(),
  revision: z.string(),
  live: z.string(),
  pods: z.array(z.string()),
});

export interface Halt extends Shortfall {
  /** The files as they were last written, and the pods that they were written for. Absent if there never were any. */
  readonly kept?: { readonly configuration: Configuration; readonly pods: readonly string[] };
}

const CREDENTIALS = ['username', 'password'] as const;

/** The ConfigMap that every container takes its variables from when it starts. */
export function environmentOf(resolved: Resolved, { revision, live }: Configuration): ConfigMap[] {
  if (!resolved.inputs) return [];
  const { values, env, references, stamp } = resolved.inputs;
  const addresses = Object.entries(references).map(
    ([name, { username: _, password: __, ...address }]) => [name, address] as const,
  );
  const pods = resolved.instances.map(({ name }) => name);
  const text = JSON.stringify({
    format: 1,
    env,
    references: Object.fromEntries(addresses),
    stamp,
    revision,
    live,
    pods,
  });
  const head = ownedObject(ConfigMap, resolved, environmentName(resolved.name), {
    annotations: { [ANNOTATION.inputs]: text },
  });
  return [{ ...head, data: values }];
}

/** A pod can read no Secret of another namespace, and a descriptor may hold a password in the open. So they are copied. */
export async function copyCredentials(store: Store, resolved: Resolved): Promise<void> {
  const data = Object.entries(resolved.inputs?.references ?? {}).flatMap(([name, reference]) =>
    CREDENTIALS.flatMap((detail) => {
      const value = reference[detail];
      return value === undefined ? [] : [[referenceKey(name, detail), Buffer.from(value).toString('base64')] as const];
    }),
  );
  const head = ownedObject(Secret, resolved, environmentName(resolved.name));
  if (data.length > 0) return store.ensure(Secret, { ...head, data: Object.fromEntries(data) });
  const stale = store.get(Secret, head.metadata);
  if (stale && isOwnedBy(stale, resolved.component)) await store.delete(Secret, stale);
}

export function envFromOf({ inputs, name }: Resolved, { envFrom }: Container): Container['envFrom'] {
  return inputs ? [...(envFrom ?? []), { configMapRef: { name: environmentName(name) } }] : envFrom;
}

/** A Cluster's `env` overrides a variable in the pod, and so it does for actions. */
export function variablesFor({ inputs, spec: { env = [] } }: Resolved): Group['variables'] {
  if (!inputs || env.length === 0) return inputs?.values;
  return Object.fromEntries(
    Object.entries(inputs.values).filter(([name]) => !env.some((given) => given.name === name)),
  );
}

/** A new member waits for files and variables that know of it. One that they do know is replaced as ever. */
export const canStart = ({ halt }: Resolved, pod: string): boolean => !halt || (halt.kept?.pods.includes(pod) ?? false);

export function supplied(
  resolved: Resolved,
  supply: Supply | Shortfall,
  configMaps: readonly ConfigMap[] = [],
  secrets: readonly Secret[] = [],
): Resolved {
  if ('inputs' in supply) return { ...resolved, ...supply };
  const isEnvironment = ({ metadata }: ConfigMap | Secret) => metadata.name === environmentName(resolved.name);
  const stored = configMaps.find(isEnvironment);
  const noted = stored && annotationOf(stored, ANNOTATION.inputs, note);
  if (!noted) return { ...resolved, halt: supply };

  const copies = secrets.find(isEnvironment)?.data ?? {};
  const references = Object.entries(noted.references).map(([name, address]) => {
    const [username, password] = CREDENTIALS.map((detail) => copies[referenceKey(name, detail)]).map(
      (data) => data && decode(data),
    );
    return [name, { ...address, username, password }] as const;
  });
  const { env, stamp, revision, live, pods } = noted;
  return {
    ...resolved,
    inputs: { values: stored.data ?? {}, env, stamp, files: {}, references: Object.fromEntries(references) },
    halt: { ...supply, kept: { pods, configuration: { files: storedFilesOf(resolved, configMaps), revision, live } } },
  };
}
