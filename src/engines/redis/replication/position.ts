// How far a member's data reaches, and which of two members has the newer.

export interface Position {
  /** The replication ID. Each promotion starts a new history, and offsets compare only within one. */
  readonly history: string;
  /** The history that this one continues. */
  readonly parent: string;
  readonly offset: number;
  /** When the member was last known to be current, in seconds. */
  readonly time: number;
  /** False after a crash: the data may then reach some seconds further than was noted. */
  readonly exact: boolean;
  /** Set for a snapshot that may be older than the member's last write, so that its replicas can have more. */
  readonly partial?: boolean;
  /** The history that a primary had on its volume when it started. Loading a log cuts the link to it. */
  readonly origin?: string;
}

/** A running server notes its position every five seconds. This allows for a missed note, and for clocks that differ. */
const SLACK_SECONDS = 12;

/** Reads what redis-check.sh wrote on the member's volume. */
export function parseNote(note: string): Position | undefined {
  const [, state, time, history, parent = '', offset] =
    /^(running|stopped) (\d+) (\w{40}) (\w{40}) (\d+)$/.exec(note) ?? [];
  return history
    ? { history, parent, offset: Number(offset), time: Number(time), exact: state === 'stopped' }
    : undefined;
}

/** Whether `a` is shown to have newer data than `b`. Where the evidence is too close to call, neither is ahead. */
export function isAhead(a: Position, b: Position): boolean {
  const isLater = a.time - b.time > SLACK_SECONDS;
  // Two notes from one crash differ by when they were taken, which says nothing of who got further.
  if (a.history === b.history) return a.offset > b.offset && (a.exact || b.exact || isLater);
  // What an old primary took after it was replaced never counts against its successor.
  if (a.parent === b.history || b.parent === a.history) return a.parent === b.history;
  return isLater;
}
