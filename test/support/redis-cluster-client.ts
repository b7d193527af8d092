// A cluster-aware client that is bundled and run in a pod: `write`, `fill COUNT`, or `missing` with keys on its input.
import { text } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { Cluster } from 'iovalkey';

const IN_FLIGHT = 2000;
const [task, count = '0'] = process.argv.slice(2);
const seeds = (process.env.SEEDS ?? '').split(' ').map((host) => ({ host, port: 6379 }));
const tls = process.env.CA ? { ca: process.env.CA, servername: 'db.example.com' } : undefined;
const redisOptions = { password: process.env.PASSWORD, connectTimeout: 1000, tls };
const connect = () => new Cluster(seeds, { redisOptions }).on('error', () => {});
let cluster = connect();

async function write(): Promise<void> {
  for (let number = 0; ;) {
    const key = `written:${process.env.HOSTNAME}:${number}`;
    const outcome = await Promise.race([cluster.set(key, key).catch(String), delay(2000, 'no answer')]);
    console.log(outcome === 'OK' ? `ack ${key} ${Date.now()}` : `failed ${key}: ${outcome}`);
    // Moving on after a failure would hide one shard's outage behind the others' answers.
    if (outcome === 'OK') number++;
    else {
      // The library gives up for good when no seed's name resolves, as during a stop.
      cluster.disconnect();
      cluster = connect();
    }
    await delay(10);
  }
}

async function forEach(keys: readonly string[], work: (key: string) => Promise<unknown>): Promise<void> {
  for (let next = 0; next < keys.length; next += IN_FLIGHT)
    await Promise.all(keys.slice(next, next + IN_FLIGHT).map(work));
}

// The ending makes it a key that is not valid UTF-8.
const filled = Array.from({ length: Number(count) }, (_, number) => `filled:${number}\u00ff`);
const bytesOf = (key: string) => Buffer.from(key, 'latin1');

async function missing(): Promise<void> {
  const keys = [...filled, ...(await text(process.stdin)).split(' ').filter(Boolean)];
  await forEach(keys, async (key) => (await cluster.get(bytesOf(key))) === key || console.log(key));
}

const fill = () => forEach(filled, (key) => cluster.set(bytesOf(key), key));

void (task === 'write' ? write() : task === 'fill' ? fill() : missing()).finally(() => cluster.disconnect());
