// The kinds that a catalogue is made of.
import type { Kind, KubeObject } from '../../api/kind.ts';
import {
  ClusterDefinition,
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
  ShardingDefinition,
} from '../../api/kinds.ts';
import type { Definition } from '../../engines/engine.ts';

export const DEFINITION_KINDS: readonly Kind<Definition>[] = [
  ClusterDefinition,
  ComponentDefinition,
  ComponentVersion,
  ParametersDefinition,
  ShardingDefinition,
];

export const isDefinition = (object: KubeObject): object is Definition =>
  DEFINITION_KINDS.some(({ kind }) => kind === object.kind);
