// What lies around a component: the objects that its variables, service references and templates are read from.
import { isSharedWith } from '../../../api/consent.ts';
import { type ConfigMap, Secret } from '../../../api/core.ts';
import { keyOf, type Kind, type KubeObject, type Ref } from '../../../api/kind.ts';
import type { Component } from '../../../api/kinds.ts';
import { ANNOTATION } from '../../../api/labels.ts';
import type { KeyRef } from '../../../api/variables.ts';
import type { Catalogue } from '../../definitions/catalogue.ts';

export interface Surroundings {
  readonly clusterDomain: string;
  readonly catalogue: Catalogue;
  readonly get: <T extends KubeObject>(kind: Kind<T>, ref: Ref) => T | undefined;
  /** For an object that Keelson makes itself, and so need not look for elsewhere. */
  readonly getOwn: Surroundings['get'];
  /** Those of a Cluster that are not being deleted, by name. */
  componentsOf(cluster: Ref): readonly Component[];
  /** The names of a component's pods that are in one of these roles. */
  holdersOf(component: Component, roles: readonly string[]): string[];
  /** Works a value out once for all the shards that ask with the same key. */
  shared<T>(key: string, compute: () => T): T;
}

/** In the variables, and in each set of files. A ConfigMap holds a mebibyte. */
export const MOST_CHARACTERS = 1_000_000;

/** An input cannot be had until someone edits something. */
export class InputError extends Error {}

/** An input is not there yet, and may come by itself. The message says what is waited for. */
export class Awaited extends InputError {}

export function required<T extends KubeObject>(around: Pick<Surroundings, 'get'>, kind: Kind<T>, ref: Ref): T {
  const object = around.get(kind, ref);
  if (!object) throw new Awaited(`${kind.kind} ${keyOf(ref)}`);
  return object;
}

/** An object that a component in `home` may use. */
export function consented<T extends KubeObject>(around: Surroundings, kind: Kind<T>, ref: Ref, home: string): T {
  if (ref.namespace === home) return required(around, kind, ref);
  const object = around.get(kind, ref);
  // One message for both cases, so that it does not reveal what another namespace has.
  if (!object || !isSharedWith(object, home))
    throw new Awaited(
      `${kind.kind} ${keyOf(ref)} to exist and to list "${home}" in its annotation ${ANNOTATION.sharedWith}`,
    );
  return object;
}

export const decode = (data: string): string => Buffer.from(data, 'base64').toString();

/** The text under a key of a ConfigMap or Secret. Undefined only if the reference is optional. */
export function textAt(
  around: Surroundings,
  kind: Kind<ConfigMap | Secret>,
  { name, key, optional, namespace }: KeyRef & { readonly namespace: string },
  home: string,
): string | undefined {
  const ref = { namespace, name };
  if (optional && namespace === home && !around.get(kind, ref)) return undefined;
  const { data = {} } = consented(around, kind, ref, home);
  const text = Object.hasOwn(data, key) ? data[key] : undefined;
  if (text === undefined && !optional) throw new Awaited(`the key "${key}" in ${kind.kind} ${keyOf(ref)}`);
  return text && kind === Secret ? decode(text) : text;
}

/** Says in a failure which field it concerns. */
export function concerning<T>(field: string, run: () => T): T {
  try {
    return run();
  } catch (error) {
    if (error instanceof Awaited) throw new Awaited(`${error.message}, for ${field}`);
    throw error instanceof InputError ? new InputError(`${field}: ${error.message}`) : error;
  }
}
