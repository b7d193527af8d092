// The checks of a component that need the Cluster's other components, or the component as it runs now. Pure.
import type { Component } from '../../api/kinds.ts';
import { ANNOTATION } from '../../api/labels.ts';
import type { Outline } from '../../engines/engine.ts';
import { layerParameters } from '../component/parameters.ts';
import type { Resolved } from '../component/resolve.ts';

function outlineOf({ shortName, engine, component }: Resolved, { spec, metadata } = component): Outline {
  const topology = metadata.annotations?.[ANNOTATION.topology];
  return { name: shortName, engine: engine.name, spec, parameters: layerParameters(spec), topology };
}

/** Each problem opens with its field, relative to the component's entry. */
export function fitProblems(own: Resolved, all: readonly Resolved[], running: readonly Component[]): string[] {
  const { setOnce = [], checkAmong } = own.engine;
  const stored = running.find(({ metadata }) => metadata.name === own.name);
  const wanted = outlineOf(own);
  const before = stored && { ...outlineOf(own, stored), dataVersion: stored.status?.dataVersion };
  const changed = setOnce
    .filter((key) => before && before.parameters[key] !== wanted.parameters[key])
    .map(
      (key) =>
        `configs: ${key} is set when the Cluster is created, and cannot be changed from ${before?.parameters[key] ?? 'its default'}`,
    );
  if (changed.length > 0) return changed;
  return (
    checkAmong?.(
      wanted,
      all.map((one) => outlineOf(one)),
      before,
    ) ?? []
  );
}
