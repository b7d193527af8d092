// Writes Kubernetes Events in the background. They are a courtesy: none is waited for, and any may be dropped.
import { randomBytes } from 'node:crypto';
import { Event } from '../api/core.ts';
import type { KubeObject } from '../api/kind.ts';
import type { Client } from './client.ts';
import { messageOf } from '../api/problems.ts';
import { isApiError } from './errors.ts';
import type { Logger } from './log.ts';

export type EventType = 'Normal' | 'Warning';

export interface Recorder {
  readonly record: (object: KubeObject, type: EventType, reason: string, message: string) => void;
}

const quietMs = 10 * 60_000;
const rememberedLimit = 10_000;
const backlogLimit = 1000;
const messageLimit = 1024;

export function createRecorder(client: Client, log: Logger): Recorder {
  /** When each event was last written, oldest first. */
  const written = new Map<string, number>();
  let backlog = 0;
  // One at a time, so that events keep their order and leave the client's other turns to real work.
  let writing = Promise.resolve();

  function isNews(key: string): boolean {
    const now = performance.now();
    for (const [oldest, at] of written) {
      if (now - at < quietMs && written.size < rememberedLimit) break;
      written.delete(oldest);
    }
    if (written.has(key)) return false;
    written.set(key, now);
    return true;
  }

  async function write(event: Event): Promise<void> {
    try {
      await client.create(Event, event);
    } catch (error) {
      // A namespace that is being deleted takes no events, and nobody is left to read them.
      const unwanted =
        isApiError(error, 404) || (isApiError(error) && error.causes[0]?.reason === 'NamespaceTerminating');
      if (!unwanted) log.warn({ reason: event.reason, error: messageOf(error) }, 'could not write an event');
    }
    backlog--;
  }

  return {
    record(object, type, reason, fullMessage) {
      const message = fullMessage.slice(0, messageLimit).toWellFormed();
      const { namespace, name, uid } = object.metadata;
      if (backlog >= backlogLimit) return log.debug({ reason }, 'dropped an event: too many are waiting');
      if (!isNews([uid, namespace, name, type, reason, message].join('\n'))) return;
      const event = eventOf(object, type, reason, message);
      backlog++;
      writing = writing.then(() => write(event));
    },
  };
}

function eventOf({ apiVersion, kind, metadata }: KubeObject, type: EventType, reason: string, message: string): Event {
  const { name, namespace, uid } = metadata;
  const now = new Date().toISOString();
  const prefix = name.slice(0, 200).replace(/[.-]+$/, '');
  return {
    apiVersion: Event.apiVersion,
    kind: Event.kind,
    // Kubernetes keeps the events of an object outside any namespace in `default`.
    metadata: { name: `${prefix}.${randomBytes(8).toString('hex')}`, namespace: namespace ?? 'default' },
    involvedObject: { apiVersion, kind, name, namespace, uid },
    type,
    reason,
    message,
    count: 1,
    firstTimestamp: now,
    lastTimestamp: now,
    source: { component: 'keelson' },
    reportingComponent: 'keelson',
  };
}
