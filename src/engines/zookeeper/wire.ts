// The part of ZooKeeper's client protocol that Keelson needs: length-prefixed frames of big-endian fields.

export const OPCODE = {
  create: 1,
  delete: 2,
  getData: 4,
  getChildren: 8,
  sync: 9,
  ping: 11,
  reconfig: 16,
  auth: 100,
  close: -11,
} as const;

/** Pings and logins are answered under these fixed ids rather than a counter. */
export const XID = { ping: -2, auth: -4 } as const;

export const NO_NODE = -101;
export const NO_AUTH = -102;
export const NODE_EXISTS = -110;
export const NOT_EMPTY = -111;

/** Room for the names of a few hundred thousand children. */
const MAX_FRAME_BYTES = 16 << 20;

const ERRORS: Record<number, string> = {
  [-4]: 'the connection was lost',
  [-8]: 'bad arguments',
  [-13]: 'too few of the new voters are in sync',
  [-14]: 'another reconfiguration is under way',
  [NO_NODE]: 'the node, or its parent, does not exist',
  [NO_AUTH]: "an ACL forbids it, or the admin account's password was refused",
  [-103]: 'the membership has changed since it was read',
  [-112]: 'the session expired',
  [-115]: 'authentication failed',
  [-123]: 'reconfiguration is disabled',
};

export class ZooKeeperError extends Error {
  readonly code: number;

  constructor(code: number) {
    super(`ZooKeeper answered ${code}: ${ERRORS[code] ?? 'an unexpected error'}`);
    this.code = code;
  }
}

/** A number is an int, a bigint a long, and null an absent string. */
export type Field = number | bigint | boolean | string | Buffer | null;

export function frame(...fields: Field[]): Buffer {
  return encode(Buffer.concat(fields.map(encode)));
}

function encode(field: Field): Buffer {
  if (field === null) return encode(-1);
  if (typeof field === 'boolean') return Buffer.of(Number(field));
  if (typeof field === 'string') return encode(Buffer.from(field));
  if (Buffer.isBuffer(field)) return Buffer.concat([encode(field.length), field]);
  const bytes = Buffer.alloc(typeof field === 'bigint' ? 8 : 4);
  if (typeof field === 'bigint') bytes.writeBigInt64BE(field);
  else bytes.writeInt32BE(field);
  return bytes;
}

/** The first length-prefixed item in `bytes` and what follows it, or undefined if it has not arrived whole. */
export function unframe(bytes: Buffer): { item: Buffer; rest: Buffer } | undefined {
  if (bytes.length < 4) return undefined;
  const length = bytes.readInt32BE();
  if (length < 0 || length > MAX_FRAME_BYTES)
    throw new RangeError(`ZooKeeper sent an item of ${length} bytes; the limit is ${MAX_FRAME_BYTES}`);
  return bytes.length < 4 + length
    ? undefined
    : { item: bytes.subarray(4, 4 + length), rest: bytes.subarray(4 + length) };
}

export interface Reply {
  /** The last write that the server has applied. */
  readonly zxid: bigint;
  readonly body: Buffer;
}

export function parseReply(item: Buffer): Reply {
  const code = item.readInt32BE(12);
  if (code !== 0) throw new ZooKeeperError(code);
  return { zxid: item.readBigInt64BE(4), body: item.subarray(16) };
}
