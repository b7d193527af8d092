import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { crdOf } from './crd.ts';
import { amountOf } from './quantity.ts';
import { SERVED } from './served.ts';

test.each(SERVED.map(crdOf))("the chart's $metadata.name is what `npm run generate` writes", (crd) => {
  const shipped = readFileSync(new URL(`../../chart/crds/${crd.metadata.name}.yaml`, import.meta.url), 'utf8');
  expect(parse(shipped)).toEqual(JSON.parse(JSON.stringify(crd)));
});

test('quantities are compared by amount', () => {
  expect(['0.5Gi', '512Mi', 536870912, '536870912e0'].map(amountOf)).toEqual(Array(4).fill(2 ** 29));
  expect(['500m', '0.5', '.5'].map(amountOf)).toEqual([0.5, 0.5, 0.5]);
  expect(amountOf('1GB')).toBeNaN();
});
