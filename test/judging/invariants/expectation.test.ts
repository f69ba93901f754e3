import assert from 'node:assert/strict';
import { assertHolds, assertViolates, judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('expectation');
const expecting = (held: boolean, pods: string[] = []) =>
  ({ kind: 'expectation', run: 'main', what: 'the data is there', held, pods }) as const;

test('one that held is counted, and one that did not is violated in its own run', () => {
  const h = new History().emit(expecting(true));
  assertHolds(h);
  assertViolates(h.emit(expecting(false)), 'expectation', 'the data is there', /did not hold: the data is there/);
  assert.equal(judged(h).main.checked?.expectation, 2);
});

test('it names its pods', () => {
  const h = new History();
  h.emit(expecting(false, [h.running().uid]));
  assert.deepEqual(judged(h).main.violations[0]?.objects, ['pod/ns/app']);
});

test('it convicts nobody while the API cannot be seen', () => {
  const h = new History();
  h.gap('api');
  assert.equal(judged(h.emit(expecting(false))).main.verdict, 'inconclusive');
});

test.run();
