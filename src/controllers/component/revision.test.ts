import { expect, test } from 'vitest';
import type { Pod } from '../../api/core.ts';
import { ANNOTATION } from '../../api/labels.ts';
import { changeOf } from './revision.ts';

function changeWith(asked: string, inForce: string) {
  const containersWith = (memory: string) => [{ name: 'main', resources: { limits: { memory } } }];
  const pod = {
    metadata: { name: 'pod', annotations: { [ANNOTATION.revision]: 'a', [ANNOTATION.resources]: 'b' } },
    spec: { containers: containersWith(asked) },
    status: { containerStatuses: containersWith(inForce) },
  };
  return changeOf(pod as unknown as Pod, { pod: 'a', resources: 'b' });
}

test('a limit that the node has rounded up to whole bytes is in force', () => {
  expect(changeWith('1181116006400m', '1181116007')).toBe('none');
  expect(changeWith('1181116006400m', '1Gi')).toBe('resizing');
});
