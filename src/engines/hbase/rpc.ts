// One connection to one service of an HBase server: length-prefixed frames of Protocol Buffers, answered in any order.
import type { Duplex } from 'node:stream';
import protobuf from 'protobufjs';
import { file } from './daemons.ts';

export type Service = 'MasterService' | 'ClientMetaService' | 'AdminService';

/** Version 0 of the protocol, with no Kerberos. */
const PREAMBLE = Buffer.from('HBas\0P', 'latin1');
const MAX_FRAME_BYTES = 16 << 20;

const { root } = protobuf.parse(file('hbase.proto'));
const [Greeting, RequestHead, ResponseHead] = [
  root.lookupType('Greeting'),
  root.lookupType('RequestHead'),
  root.lookupType('ResponseHead'),
];

interface Head {
  readonly id: number;
  readonly failure: { readonly exception: string; readonly trace: string } | null;
}

export type Answer = { readonly body: unknown } | { readonly exception: string; readonly message: string };

function frame(writer: protobuf.Writer): Buffer {
  const [length, content] = [Buffer.alloc(4), writer.finish()];
  length.writeUInt32BE(content.length);
  return Buffer.concat([length, content]);
}

export class Connection {
  readonly #socket: Duplex;
  readonly #service: protobuf.Service;
  readonly #waiting = new Map<number, { resolve: (reply: protobuf.Reader) => void; reject: (error: Error) => void }>();
  #unread: Buffer = Buffer.alloc(0);
  #nextId = 0;

  constructor(socket: Duplex, service: Service) {
    this.#socket = socket;
    this.#service = root.lookupService(service);
    let cause = new Error('HBase closed the connection');
    socket.on('data', (chunk: Buffer) => this.#receive(chunk));
    socket.on('end', () => socket.destroy());
    socket.on('error', (error) => (cause = error));
    socket.on('close', () => this.#waiting.forEach(({ reject }) => reject(cause)));
    socket.write(Buffer.concat([PREAMBLE, frame(Greeting.encode({ user: { name: 'keelson' }, service }))]));
  }

  /** A server that does not answer in time loses its connection, so that a dead one is not asked again on it. */
  async call(method: string, request: object, signal: AbortSignal): Promise<Answer> {
    const { requestType = '', responseType = '' } = this.#service.methods[method] ?? {};
    const [Request, Response] = [root.lookupType(requestType), root.lookupType(responseType)];
    signal.throwIfAborted();
    if (this.#socket.destroyed) throw new Error('the connection to HBase is closed');
    const id = (this.#nextId = (this.#nextId + 1) % 2 ** 31);
    const giveUp = () => this.#socket.destroy(new Error(`HBase did not answer ${method} in time`));
    signal.addEventListener('abort', giveUp);
    try {
      const reply = await new Promise<protobuf.Reader>((resolve, reject) => {
        this.#waiting.set(id, { resolve, reject });
        const head = RequestHead.encodeDelimited({ id, method, hasBody: true });
        this.#socket.write(frame(Request.encodeDelimited(Request.fromObject(request), head)));
      });
      const { failure } = headOf(reply);
      if (failure) return failureOf(failure);
      return { body: Response.toObject(Response.decodeDelimited(reply), { longs: Number, arrays: true }) };
    } finally {
      this.#waiting.delete(id);
      signal.removeEventListener('abort', giveUp);
    }
  }

  close(): void {
    this.#socket.destroy();
  }

  #receive(chunk: Buffer): void {
    this.#unread = Buffer.concat([this.#unread, chunk]);
    try {
      while (this.#unread.length >= 4) {
        const end = 4 + this.#unread.readUInt32BE();
        if (end > MAX_FRAME_BYTES) throw new RangeError(`HBase sent ${end} bytes; the limit is ${MAX_FRAME_BYTES}`);
        if (this.#unread.length < end) return;
        this.#deliver(this.#unread.subarray(4, end));
        this.#unread = this.#unread.subarray(end);
      }
    } catch (error) {
      this.#socket.destroy(error as Error);
    }
  }

  #deliver(reply: Buffer): void {
    const { id, failure } = headOf(protobuf.Reader.create(reply));
    const caller = this.#waiting.get(id);
    // A server that turns the whole connection down, as one that wants Kerberos does, answers no call in particular.
    if (!caller) throw new Error(failure ? failureOf(failure).message : 'HBase answered a call that was not made');
    caller.resolve(protobuf.Reader.create(reply));
  }
}

const headOf = (reply: protobuf.Reader) => ResponseHead.decodeDelimited(reply) as unknown as Head;

function failureOf({ exception, trace }: NonNullable<Head['failure']>) {
  const [firstLine = ''] = trace.split('\n', 1);
  return {
    exception: exception.slice(exception.lastIndexOf('.') + 1),
    message: firstLine.replace(/^(\w+\.)+/, '').slice(0, 300),
  };
}
