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
  if (!source) return undefined;
  const harm = `would edit a Cluster that follows ${source} ${metadata.name}`;
  if (EDITING.includes(spec.type)) return `spec.type: ${spec.type} ${harm}; edit the ${source} instead`;
  return spec.rebuildFrom?.some(({ inPlace }) => !inPlace)
    ? `spec.rebuildFrom: replacing a member ${harm}; set inPlace`
    : undefined;
}
