// The engine of a ComponentDefinition that names no driver. With no actions at all, its members serve when they are ready.
import type { Engine } from '../engine.ts';
import { ScriptedDriver } from './driver.ts';
import { fitOut } from './pod.ts';

export const scripted: Engine = {
  name: 'scripted',
  definitions: [],
  defaults: {},
  generate: () => ({}),
  environment: () => [],
  fitOut,
  readAtStart: [],
  check: () => [],
  connect: (link) => new ScriptedDriver(link),
};
