// Puts changed parameters into effect on running servers, and reads them back from each server's own /conf page.
import { get, type IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Pod } from '../../api/core.ts';
import { done, type Group, type Link, type Move, type Report, type Reports, wait } from '../engine.ts';
import type { Client } from './client.ts';
import { type Daemon, SITE_FILE } from './daemons.ts';
import { DYNAMIC } from './parameters.ts';

/** The dynamic parameters that a server has read from hbase-site.xml. */
export type Values = Readonly<Record<string, string>>;

export interface SettingsReport extends Report {
  /** Absent if the server does not serve, or they could not be read. */
  readonly values?: Values;
}

const RELOAD_DEADLINE_MS = 20_000;
const PAUSE_MS = 100;

const page = z.object({ properties: z.array(z.object({ key: z.string(), value: z.string(), resource: z.string() })) });

const wantedOf = ({ parameters }: Group): Values =>
  Object.fromEntries(DYNAMIC.flatMap((key) => (parameters[key] ? [[key, parameters[key].trim()]] : [])));

export class Settings {
  readonly #dial: Link['dial'];
  readonly #client: Client;
  readonly #daemon: Daemon;
  /** By pod name. The page is long, so it is read once in a server's life and again after a reload. */
  readonly #known = new Map<string, { readonly life: number | undefined; readonly values: Values }>();

  constructor(dial: Link['dial'], client: Client, daemon: Daemon) {
    this.#dial = dial;
    this.#client = client;
    this.#daemon = daemon;
  }

  /** `life` is anything that differs after the server has restarted. */
  async of(pod: Pod, life: number | undefined, signal: AbortSignal): Promise<Values | undefined> {
    const known = this.#known.get(pod.metadata.name);
    if (known && known.life === life) return known.values;
    const values = await this.#read(pod, signal).catch(() => undefined);
    if (values) this.#known.set(pod.metadata.name, { life, values });
    return values;
  }

  /** A member that is waiting to be restarted with other files gets the new values then. */
  converge(group: Group, reports: Reports<SettingsReport>, serves: (name: string) => boolean): Move {
    const wanted = wantedOf(group);
    const concerned = group.members.filter(
      ({ name, fate, hasOlderFiles }) => serves(name) && fate !== 'leave' && !hasOlderFiles,
    );
    const unread = concerned.find(({ name }) => !reports.get(name)?.values);
    if (unread) return wait(`Reading the settings of ${unread.name}`);
    const behind = concerned.filter(({ name }) => !isDeepStrictEqual(reports.get(name)?.values, wanted));
    if (behind.length === 0) return done;
    return {
      kind: 'step',
      reason: 'Reconfigure',
      message: `Reloading ${SITE_FILE}`,
      run: async () => {
        await Promise.all(behind.flatMap(({ pod }) => (pod ? [this.#reload(pod, wanted)] : [])));
      },
    };
  }

  /** The kubelet gives no sign of having updated a pod's files, so the server is asked until it shows the values. */
  async #reload(pod: Pod, wanted: Values): Promise<void> {
    const deadline = performance.now() + RELOAD_DEADLINE_MS;
    try {
      for (let pause = PAUSE_MS; performance.now() + pause < deadline; pause *= 1.5) {
        await delay(pause);
        const signal = AbortSignal.timeout(RELOAD_DEADLINE_MS);
        await this.#client.reload(pod, this.#daemon, signal);
        if (isDeepStrictEqual(await this.#read(pod, signal), wanted)) return;
      }
    } finally {
      this.#known.delete(pod.metadata.name);
    }
    throw new Error(`the new file has not reached ${pod.metadata.name} yet`);
  }

  async #read(pod: Pod, signal: AbortSignal): Promise<Values> {
    const socket = await this.#dial(pod, this.#daemon.ports.ui, signal);
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const options = { path: '/conf?format=json', signal, createConnection: () => socket as Socket };
        get(options, resolve).on('error', reject);
      });
      const set = page
        .parse(await json(response))
        .properties.filter(({ key, resource }) => resource === SITE_FILE && DYNAMIC.includes(key));
      return Object.fromEntries(set.map(({ key, value }) => [key, value.trim()]));
    } finally {
      socket.destroy();
    }
  }
}
