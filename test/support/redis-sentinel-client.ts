// A client that is bundled and run in a pod. It finds the primary through Sentinel, and verifies every certificate,
// names included, against `CA`. Each write takes new connections.
import { setTimeout as delay } from 'node:timers/promises';
import { Redis } from 'iovalkey';

const { CA, SENTINEL = '', SENTINEL_PASSWORD, PASSWORD, GROUP = '' } = process.env;

async function ask<T>(host: string, port: number, password: string | undefined, ...words: [string, ...string[]]) {
  const tls = { ca: CA };
  const client = new Redis({ host, port, password, tls, lazyConnect: true, retryStrategy: null, commandTimeout: 2000 });
  let failure: unknown;
  client.on('error', (error) => (failure ??= error));
  try {
    await client.connect();
    return (await client.call(...words)) as T;
  } catch (error) {
    throw failure ?? error;
  } finally {
    client.disconnect();
  }
}

async function write(): Promise<void> {
  let primary: string[] = [];
  for (let key = 0; ; key++) {
    // A Sentinel restarts for its certificate, so the client goes on with the last answer, as any does.
    primary = await ask<string[]>(
      SENTINEL,
      26_379,
      SENTINEL_PASSWORD,
      'sentinel',
      'get-master-addr-by-name',
      GROUP,
    ).catch(() => primary);
    await ask(primary[0] ?? '', Number(primary[1]), PASSWORD, 'sadd', 'written', String(key)).then(
      () => console.log(`ack ${key} ${Date.now()}`),
      (error: unknown) => console.log(`failed ${key}: ${String(error)}`),
    );
    await delay(50);
  }
}

void write();
