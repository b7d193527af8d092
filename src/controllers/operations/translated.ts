// A Cluster that is the translation of another object takes no request that its next translation would undo. Pure.
import { ANNOTATION } from '../../api/labels.ts';
import type { Scene } from './operation.ts';

/** Restart is not among them: its mark on the Cluster is carried over. */
const EDITING: readonly string[] = [
  'HorizontalScaling',
  'VerticalScaling',
  'VolumeExpansion',
  'Stop',
  'Start',
  'Upgrade',
  'Reconfiguring',
  'Expose',
];

export function whyNotOnTranslation({ cluster: { metadata }, request: { spec } }: Scene): string | undefined {
  const source = metadata.annotations?.[ANNOTATION.translatedFrom];
  return source && EDITING.includes(spec.type)
    ? `spec.type: ${spec.type} would edit a Cluster that follows ${source} ${metadata.name}; edit the ${source} instead`
    : undefined;
}
