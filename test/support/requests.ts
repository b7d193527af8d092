// Makes OpsRequests for one Cluster, and waits for them.
import { OpsRequest } from '../../src/api/kinds.ts';
import type { OpsRequestSpec, OpsRequestStatus } from '../../src/api/operations.ts';
import type { Client } from '../../src/kube/client.ts';
import { eventually } from './wait.ts';

type Spec = Omit<OpsRequestSpec, 'clusterName'>;

export function requestsFor(client: Client, { namespace, name: clusterName }: { namespace: string; name: string }) {
  const statusOf = async (name: string) => (await client.get(OpsRequest, { namespace, name }))?.status;
  const until = (name: string, what: string, holds: (status: OpsRequestStatus) => unknown) =>
    eventually(
      `${name} ${what}`,
      async () => {
        const status = await statusOf(name);
        return status && holds(status) ? status : undefined;
      },
      { seconds: 240, explain: async () => JSON.stringify(await statusOf(name), undefined, 2) },
    );
  const ended = (name: string) => until(name, 'to end', (status) => status.completionTimestamp);

  /** Returns the request's name at once. */
  async function make(spec: Spec, metadata: object = {}): Promise<string> {
    const { apiVersion, kind } = OpsRequest;
    const name = `${spec.type.toLowerCase()}-${crypto.randomUUID().slice(0, 6)}`;
    const request = { apiVersion, kind, metadata: { namespace, name, ...metadata }, spec: { clusterName, ...spec } };
    return (await client.create(OpsRequest, request)).metadata.name;
  }

  /** Fails with the request's own words unless it ends in this phase. */
  async function endsAs(name: string, phase: OpsRequestStatus['phase']): Promise<OpsRequestStatus> {
    const status = await ended(name);
    const reason = status.message ?? status.conditions?.at(-1)?.message;
    if (status.phase !== phase) throw new Error(`${name} ended as ${status.phase}, not ${phase}: ${reason}`);
    return status;
  }

  return {
    make,
    statusOf,
    endsAs,
    run: async (spec: Spec, phase: OpsRequestStatus['phase'] = 'Succeed') => endsAs(await make(spec), phase),
    says: (name: string, pattern: RegExp) =>
      until(name, `to say ${pattern}`, ({ message = '' }) => pattern.test(message)),
    cancel: (name: string) => client.patch(OpsRequest, { namespace, name }, { spec: { cancel: true } }),
    remove: (name: string) => client.delete(OpsRequest, { namespace, name }),
  };
}
