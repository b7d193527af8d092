// A switchover or a rebuild is no lasting part of a spec, so it is put on the Component as an annotation: a wish.
// Each names its request, and is taken off once that has ended or is gone. So a request needs no finalizer.
import * as z from 'zod';
import type { RebuildRequest, SwitchoverRequest } from '../../api/component.ts';
import type { Component } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { Edit } from '../../api/operations.ts';
import { annotationOf } from '../annotation.ts';
import type { Scene } from './operation.ts';
import type { Target } from './target.ts';

const WISHES = [ANNOTATION.switchover, ANNOTATION.rebuild];
const signed = z.object({ request: z.string() });

export function wishOf(
  { request }: Scene,
  target: Target,
  { metadata: { name, annotations } }: Component,
  annotation: (typeof WISHES)[number],
  wish: SwitchoverRequest | RebuildRequest,
): Edit {
  return {
    kind: 'Component',
    target: target.name,
    name,
    path: ['metadata', 'annotations', annotation],
    from: annotations?.[annotation],
    to: JSON.stringify({ ...wish, request: request.metadata.uid }),
  };
}

export const isWish = ({ kind }: Edit): boolean => kind === 'Component';

/** What the edits wish of this Component. */
export function wishFor<T>(edits: readonly Edit[], { metadata }: Component, schema: z.ZodType<T>): T | undefined {
  const edit = edits.find((candidate) => isWish(candidate) && candidate.name === metadata.name);
  return edit && schema.parse(JSON.parse(String(edit.to)));
}

/** The annotations that requests have put on a Component, each with its request's UID. One written by hand has none. */
export function wishesOn(component: Component): { annotation: string; request: string }[] {
  return WISHES.flatMap((annotation) => {
    const signature = annotationOf(component, annotation, signed);
    return signature ? [{ annotation, ...signature }] : [];
  });
}
