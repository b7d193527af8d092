// The part of an engine that copies its data out and puts it back. Where copies are kept, and when they are made, is the
// same for all engines and is the backup controllers' business.
import type { Account, Report } from './engine.ts';
import type { Certificate } from './tls.ts';

export interface Endpoint {
  readonly name: string;
  /** The name in its certificate. */
  readonly host: string;
  /** Its pod's, so that a successor of the same name is not mistaken for it. */
  readonly address: string;
}

/** A group as a Job sees it. It travels as JSON. */
export interface Contact {
  readonly name: string;
  readonly accounts: Readonly<Record<string, Account>>;
  readonly certificate?: Certificate;
  /** The one to read from: a follower, if any is serving. */
  readonly member: Endpoint;
  /** `member`, in a group that has no leader. */
  readonly leader: Endpoint;
  readonly serving: readonly Endpoint[];
  /** What `Archivist.mark` made of the leader's report. */
  readonly mark?: string;
}

/** Where the Job has a member's claims, by the names of their templates. */
export type Directories = Readonly<Record<string, string>>;

/** What a restore needs to know of a part besides its files. It is stored as JSON, and so is part of the format. */
export type Details = Readonly<Record<string, unknown>>;

export interface Source extends Contact {
  readonly directories: Directories;
  /** If this is a gateway: the groups behind it. */
  readonly behind: readonly Contact[];
  /** Resolves once the file is in the repository, and rejects if `content` does. */
  readonly store: (file: string, content: AsyncIterable<Uint8Array>) => Promise<void>;
  readonly signal: AbortSignal;
}

/** What one group's `save` stored. Its checksums have been verified. */
export interface StoredPart {
  /** Its place among the backup's parts. */
  readonly index: number;
  readonly details: Details;
  readonly files: readonly string[];
  readonly read: (file: string) => AsyncIterable<Buffer>;
  /** Waits for work that moves no data, without that counting as a stall. */
  readonly patiently: (doing: string, work: Promise<unknown>) => Promise<unknown>;
}

/** Trying again would end the same way. */
export class Hopeless extends Error {}

/** These run in a Job, never in the operator. */
export interface Procedures {
  save(source: Source): Promise<Details>;
  /** Throws unless the parts make one whole. */
  checkWhole?(parts: readonly Details[]): void;
  /** Writes into empty directories, from which a server will start. */
  fill?(part: StoredPart, directories: Directories): Promise<void>;
  /** Writes into a serving group. It may replace only what an earlier attempt with the same `id` wrote. */
  load?(part: StoredPart, target: Contact, id: string): Promise<void>;
}

export interface Archivist<R extends Report = Report> {
  /** The names by which users ask for it. The first is the default. */
  readonly methods: readonly [string, ...string[]];
  /** What moment the data is from, for users to read. */
  readonly consistency: string;
  /** The claims that `save` reads, on the member's node, and that `fill` writes. The first, if any, is required. */
  readonly claims: readonly string[];
  readonly readsClaims?: boolean;
  /** Whose volumes `fill` is run on. If absent, `load` is run once the group serves. */
  readonly fills?: 'the first member' | 'every member';
  /** The engine of the Cluster's component through which all the shards are read and written, as one part. */
  readonly gateway?: string;
  /** How far the leader had got, for a `save` that cannot ask. */
  mark?(report: R): string;
  procedures(): Promise<Procedures>;
}
