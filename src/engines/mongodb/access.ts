// How the operator reaches a server and logs in.
//
// It logs in to a mongod as the members do to each other, with the key. That is the only account that a server has
// before it has joined a set or after it has left one, and no change to the users, by hand or by a restore, can lock it
// out. A mongos does not take that account, so the config servers are given a user for the operator.
import { createHmac, hash, pbkdf2, randomBytes } from 'node:crypto';
import { promisify } from 'node:util';
import type { Pod } from '../../api/core.ts';
import type { Group, Link, Member } from '../engine.ts';
import { dialMember } from '../tls.ts';
import { Connection, isServerError } from './connection.ts';

export const PORT = 27017;
export const ROOT = 'root';
/** The account whose password is the content of the key file. */
export const KEY = 'keyfile';

export const OPERATOR = {
  name: 'keelson',
  passwordFor: (key: string): string => createHmac('sha256', key).update('mongos').digest('hex'),
};

/** Keelson's own collection in `admin`, and the note there that says until when a backup has stopped the balancer. */
export const BOOKKEEPING = 'keelson';
export const BALANCER_PAUSE = { _id: 'balancer pause' };

export const addressOf = ({ host }: Member): string => `${host}:${PORT}`;

export async function reach(dial: Link['dial'], group: Group, pod: Pod, signal: AbortSignal): Promise<Connection> {
  return Connection.over(await dialMember(dial, group, pod, PORT, signal));
}

export async function logIn(dial: Link['dial'], group: Group, pod: Pod, signal: AbortSignal): Promise<Connection> {
  return authenticate(await reach(dial, group, pod, signal), group.accounts, signal);
}

/** Closes the connection if it fails. */
export async function authenticate(
  connection: Connection,
  accounts: Group['accounts'],
  signal: AbortSignal,
): Promise<Connection> {
  // A server that has not restarted since the key changed knows only the former one.
  const { password = '', formerPassword = password } = accounts[KEY] ?? {};
  try {
    const { msg } = await connection.run<{ msg?: string }>({ hello: 1 }, signal);
    const loginOf = (key: string): Login =>
      msg === 'isdbgrid'
        ? { $db: 'admin', user: OPERATOR.name, password: OPERATOR.passwordFor(key) }
        : { $db: 'local', user: '__system', password: key.replaceAll(/\s/g, '') };
    await scram(connection, loginOf(password), signal).catch((error: unknown) => {
      if (formerPassword === password || !isServerError(error, 'AuthenticationFailed')) throw error;
      return scram(connection, loginOf(formerPassword), signal);
    });
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** Runs `use` on a connection of its own, so that a slow command holds up no probe. */
export async function withServer<T>(
  dial: Link['dial'],
  group: Group,
  { name, pod }: Member,
  signal: AbortSignal,
  use: (connection: Connection) => Promise<T>,
): Promise<T> {
  if (!pod) throw new Error(`${name} has no pod`);
  const connection = await logIn(dial, group, pod, signal);
  return use(connection).finally(() => connection.close());
}

interface Login {
  readonly $db: string;
  readonly user: string;
  readonly password: string;
}

interface Turn {
  readonly conversationId: number;
  readonly payload: { toString(encoding: 'utf8'): string };
}

const hmac = (key: Buffer, text: string): Buffer => createHmac('sha256', key).update(text).digest();

/** SCRAM-SHA-256, as in RFC 7677. These passwords hold only Base64's characters, so they need no SASLprep. */
async function scram(connection: Connection, { $db, user, password }: Login, signal: AbortSignal): Promise<void> {
  const nonce = randomBytes(24).toString('base64');
  const greeting = `n=${user},r=${nonce}`;
  const start = { saslStart: 1, mechanism: 'SCRAM-SHA-256', options: { skipEmptyExchange: true }, $db };
  const { conversationId, payload } = await connection.run<Turn>(
    { ...start, payload: Buffer.from(`n,,${greeting}`) },
    signal,
  );
  const challenge = payload.toString('utf8');
  const [, joint = '', salt = '', rounds] = /^r=([^,]+),s=([^,]+),i=(\d{4,6})$/.exec(challenge) ?? [];
  if (!joint.startsWith(nonce)) throw new Error('the server did not follow SCRAM');

  const salted = await promisify(pbkdf2)(password, Buffer.from(salt, 'base64'), Number(rounds), 32, 'sha256');
  const response = `c=biws,r=${joint}`;
  const transcript = [greeting, challenge, response].join();
  const clientKey = hmac(salted, 'Client Key');
  const signature = hmac(hash('sha256', clientKey, 'buffer'), transcript);
  const proof = Buffer.from(clientKey.map((byte, index) => byte ^ signature.readUInt8(index))).toString('base64');
  const verdict = await connection.run<Turn>(
    { saslContinue: 1, conversationId, payload: Buffer.from(`${response},p=${proof}`), $db },
    signal,
  );
  if (verdict.payload.toString('utf8') !== `v=${hmac(hmac(salted, 'Server Key'), transcript).toString('base64')}`)
    throw new Error('the server does not know the password');
}
