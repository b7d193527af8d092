import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { parameterFilesOf } from '../../controllers/component/parameters.ts';
import { catalogueOf } from '../../controllers/definitions/catalogue.ts';
import { zookeeper } from '../../engines/zookeeper/zookeeper.ts';
import { assignments } from '../flags.ts';
import { changesTo, previewOf } from './preview.ts';

const files = parameterFilesOf(catalogueOf([]).offers.get('zookeeper-keelson'), zookeeper, {
  serviceVersion: '3.9.5',
}).map((file) => ({
  ...file,
  text: file.defaults,
}));
const [zooCfg] = files;
const part = { name: 'zookeeper', components: [{ status: { members: [{}, {}, {}] } }] };
const preview = (wanted, asked = {}) => previewOf({ part, files, asked }, wanted);

test('a static change shows its diff, and what will restart', () => {
  expect(preview({ syncLimit: '7', voters: '5' }).lines.map(stripVTControlCharacters)).toEqual(
    expect.arrayContaining([
      '-syncLimit=5',
      '+syncLimit=7',
      '+voters=5',
      'This restarts the 3 members of zookeeper, one at a time, for syncLimit.',
    ]),
  );
});

test('a static value that is in force already is left out, so nothing restarts', () => {
  const { changes, lines } = preview({ syncLimit: '5', voters: '5' });
  expect(changes).toEqual({ voters: '5' });
  expect(lines.at(-1)).toContain('applies live');
});

test('the value in force can be asked for again, to replace one that was refused', () => {
  expect(preview({ syncLimit: '5' }, { syncLimit: 'bad' }).changes).toEqual({ syncLimit: '5' });
});

test("the first shard's value can be asked for again where another shard differs", () => {
  expect(previewOf({ part, files, asked: {}, disputed: ['syncLimit'] }, { syncLimit: '5' }).changes).toEqual({
    syncLimit: '5',
  });
});

test('a key that would go to another file than the one named is refused', () => {
  const flags = { configFile: files[1].rules.fileName };
  expect(() => previewOf({ part, files, asked: {} }, { syncLimit: '7' }, flags)).toThrow(
    'syncLimit would go to zoo.cfg',
  );
});

test.each([
  [{ syncLimit: 'x' }, 'use an integer'],
  [{ tikTime: '100' }, 'did you mean tickTime?'],
  [{ dataDir: '/x' }, 'immutable'],
])('%j is refused before any request', (wanted, message) => {
  expect(() => preview(wanted)).toThrow(message);
});

test('a file removes the keys that it lacks only when it replaces, and an empty one never does', () => {
  expect(changesTo(zooCfg, 'tickTime=2000\r\nsyncLimit=7\r\n', false)).toEqual({ syncLimit: '7' });
  expect(changesTo(zooCfg, zooCfg.text.replace(/^initLimit.*/m, '# gone'), true)).toEqual({ initLimit: null });
  expect(() => changesTo(zooCfg, '', true)).toThrow('sets no parameter');
});

test('a value in --set can hold commas, spaces and signs', () => {
  expect(assignments('a=x,y,b=1 2,c=,d=k=v')).toEqual({ a: 'x,y', b: '1 2', c: '', d: 'k=v' });
  expect(() => assignments('a=2', { a: '1' })).toThrow('given twice');
  expect(() => assignments('a')).toThrow('KEY=VALUE');
});
