// What the operator asks of a Job, and what the Job answers. Both are JSON, and both ends are of the same release.
import type { Contact, Directories } from '../engines/archivist.ts';
import type { Description, Subject } from './format.ts';
import type { ShelfSettings } from './shelf.ts';

export interface Save {
  readonly kind: 'save';
  readonly path: string;
  readonly subject: Subject;
  readonly sources: readonly Contact[];
  readonly behind: readonly Contact[];
  readonly directories: Directories;
}

export interface Restoration {
  readonly kind: 'restore';
  readonly path: string;
  /** Of the description, as it was when the Backup completed. */
  readonly checksum: string;
  readonly engine: string;
  /** Stands for this backup going into this Cluster. */
  readonly id: string;
  readonly part: number;
  readonly into: { readonly directories: Directories } | { readonly group: Contact };
}

/** For `check` and `list`, the path is the repository's prefix. */
export type Work =
  | Save
  | Restoration
  | { readonly kind: 'check' | 'list' | 'describe' | 'remove'; readonly path: string };

export type Task = Work & { readonly shelf: ShelfSettings };

/** A description that is small enough for a pod's status. */
export interface Summary extends Omit<Description, 'parts' | 'clusterSpec'> {
  readonly path: string;
  readonly checksum: string;
  readonly size: number;
  readonly dataSize: number;
}

/** The Job's termination message. */
export interface Result {
  readonly error?: string;
  /** Whether trying again would end the same way. */
  readonly hopeless?: boolean;
  readonly summary?: Summary;
  readonly peakMemory?: number;
}

/** One line of the Job's log. */
export interface Line {
  readonly progress?: { readonly doing: string; readonly bytes: number; readonly of?: number };
  readonly found?: Summary;
  readonly unreadable?: { readonly path: string; readonly error: string };
  readonly clusterSpec?: Description['clusterSpec'];
  readonly result?: Result;
}
