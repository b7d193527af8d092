// The `shards` of a HorizontalScaling request. The Cluster controller fills new shards and drains old ones.
import type { Edit } from '../../../api/operations.ts';
import { type Checked, invalid, valid } from '../../../api/problems.ts';
import { isEmpty } from '../../digest.ts';
import type { Item, Scene } from '../operation.ts';
import { hasObserved } from '../progress.ts';
import type { Target } from '../target.ts';

export const countsShards = ({ path }: Edit): boolean => path.at(-1) === 'shards';

export function planShards(
  { shards, scaleOut, scaleIn }: { shards?: number; scaleOut?: object; scaleIn?: object },
  { name, shards: present }: Target,
): Checked<Edit[]> {
  if (!present) return invalid(`shards: ${name} is not a sharding; use scaleOut or scaleIn`);
  if (!isEmpty([scaleOut, scaleIn])) return invalid('shards: give it, or scaleOut and scaleIn, but not both');
  return valid([{ kind: 'Cluster', target: name, path: [...present.path], from: present.count, to: shards }]);
}

export function reshardingOf(scene: Scene, { name, shards, summary }: Target): Item {
  const item = { target: name, objectKey: `Sharding/${name}` };
  if (!summary || !hasObserved(scene, summary.observedGeneration))
    return { ...item, status: 'Pending', message: `Waiting for ${name} to take up the change` };
  const { phase, upToDate, readyShards = 0, drainingShards = 0 } = summary;
  if (phase === 'Running' && upToDate && summary.shards === shards?.count) return { ...item, status: 'Succeed' };

  const counts = `${readyShards} of ${shards?.count} shards are ready${drainingShards > 0 ? `, and ${drainingShards} draining` : ''}`;
  const news = scene.cluster.status?.message;
  return {
    ...item,
    status: summary.message?.drain ? 'Failed' : 'Processing',
    message: news ? `${counts}: ${news}` : counts,
  };
}
