// The types of request that Keelson carries out.
import type { OpsRequest } from '../../api/kinds.ts';
import type { OperationType } from '../../api/operations.ts';
import type { Operation } from './operation.ts';
import { backup } from './types/backup.ts';
import { custom } from './types/custom.ts';
import { expose } from './types/expose.ts';
import { horizontalScaling } from './types/horizontal-scaling.ts';
import { rebuildInstance } from './types/rebuild-instance.ts';
import { reconfiguring } from './types/reconfiguring.ts';
import { restart } from './types/restart.ts';
import { restore } from './types/restore.ts';
import { start, stop } from './types/stop-start.ts';
import { switchover } from './types/switchover.ts';
import { upgrade } from './types/upgrade.ts';
import { verticalScaling } from './types/vertical-scaling.ts';
import { volumeExpansion } from './types/volume-expansion.ts';

export const OPERATIONS: Readonly<Record<OperationType, Operation>> = {
  HorizontalScaling: horizontalScaling,
  VerticalScaling: verticalScaling,
  VolumeExpansion: volumeExpansion,
  Restart: restart,
  Stop: stop,
  Start: start,
  Upgrade: upgrade,
  Reconfiguring: reconfiguring,
  Switchover: switchover,
  Expose: expose,
  RebuildInstance: rebuildInstance,
  Backup: backup,
  Restore: restore,
  Custom: custom,
};

/** Undefined for a type that the schema refuses. */
export function operationOf({ spec }: OpsRequest): Operation | undefined {
  return OPERATIONS[spec.type];
}
