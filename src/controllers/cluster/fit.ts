// The checks of a component that need the Cluster's other components, or the component as it runs now. Pure.
import type { Component } from '../../api/kinds.ts';
import type { Outline } from '../../engines/engine.ts';
import { layerParameters } from '../component/parameters.ts';
import type { Resolved } from '../component/resolve.ts';

function outlineOf({ shortName, engine, spec: wanted }: Resolved, spec = wanted): Outline {
  return { name: shortName, engine: engine.name, spec, parameters: layerParameters(spec) };
}

/** Each problem opens with its field, relative to the component's entry. */
export function fitProblems(own: Resolved, all: readonly Resolved[], running: readonly Component[]): string[] {
  const { setOnce = [], checkAmong } = own.engine;
  const spec = running.find(({ metadata }) => metadata.name === own.name)?.spec;
  const [wanted, before] = [outlineOf(own), spec && outlineOf(own, spec)];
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
