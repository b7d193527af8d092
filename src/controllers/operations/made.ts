// Marks an object that a request makes but does not own, so that the request knows it again after a crash.
import type { KubeObject } from '../../api/kind.ts';
import type { OpsRequest } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';

export function madeBy<T extends KubeObject>(request: OpsRequest, object: T): T {
  const annotations = { ...object.metadata.annotations, [ANNOTATION.madeBy]: request.metadata.uid ?? '' };
  return { ...object, metadata: { ...object.metadata, annotations } };
}

export const isMadeBy = (request: OpsRequest, { metadata }: KubeObject): boolean =>
  metadata.annotations?.[ANNOTATION.madeBy] === request.metadata.uid;
