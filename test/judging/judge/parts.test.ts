import assert from 'node:assert/strict';
import { judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/parts of a run');

test('a missed deadline belongs to the part that deleted, and anything else to the part under way', () => {
  const h = new History().end().begin('watch', { catchAll: true }).namespace({ name: 'theirs' });
  const part = { catchAll: true, partOf: 'watch' };
  const pod = h.running({ namespace: 'default' });
  h.begin('first', part).wait(1).namespace({ name: 'theirs', terminating: true }).wait(1).end('first');
  h.begin('second', part).wait(300);
  pod.update({ phase: 'Pending' });
  h.end('second').end('watch').emit({ kind: 'close' });
  assert.deepEqual(
    judgeEvents(h.events).results.map(({ run, violations }) => [run, ...violations.map(({ invariant }) => invariant)]),
    [['main'], ['watch'], ['first', 'namespace-leaves-terminating'], ['second', 'status-tells-truth']],
  );
});

test.run();
