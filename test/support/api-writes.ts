// Counts writes at the API server, whoever sends them and whether or not they change anything.
import { client } from './sandbox.ts';

/** Requests so far, by `VERB resource` or `VERB resource/subresource`. */
export type WriteCounts = Readonly<Record<string, number>>;

const WRITES = /^(POST|PUT|PATCH|APPLY|DELETE)$/;
/** What a cluster with nothing in it writes too, and requests that store nothing. */
const BACKGROUND = /^(leases|nodes|\w+reviews|serviceaccounts\/token|pods\/(exec|portforward|proxy))\b/;

export async function countWrites(): Promise<WriteCounts> {
  const metrics = await client.requestText({ verb: 'get', kind: 'Metrics', path: '/metrics' });
  const counts: Record<string, number> = {};
  for (const [, labels = '', count] of metrics.matchAll(/^apiserver_request_total\{(.*)\} (\S+)$/gm)) {
    const label = (name: string) => new RegExp(`\\b${name}="([^"]*)"`).exec(labels)?.[1] ?? '';
    const target = [label('resource'), label('subresource')].filter(Boolean).join('/');
    if (!WRITES.test(label('verb')) || BACKGROUND.test(target)) continue;
    const key = `${label('verb')} ${target}`;
    counts[key] = (counts[key] ?? 0) + Number(count);
  }
  return counts;
}

export async function writesSince(before: WriteCounts): Promise<WriteCounts> {
  const added = Object.entries(await countWrites()).map(([key, count]) => [key, count - (before[key] ?? 0)] as const);
  return Object.fromEntries(added.filter(([, count]) => count > 0));
}
