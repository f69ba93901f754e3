import assert from 'node:assert/strict';
import { workersThatFit } from '../../../../../harness/live/cluster/kind/host/inotify.ts';
import { suite } from '../../../../support/test.ts';

const test = suite('inotify');

function fit(needed, instances) {
  const notes = [];
  return [workersThatFit({ wanted: 8, needed }, (line) => notes.push(line), instances), notes.join()];
}

test('a stock host gets fewer workers, and is told how to have them all', () => {
  const [workers, note] = fit(2, 128);
  assert.equal(workers, 4);
  assert.match(note, /4 workers, not 8.*sysctl fs\.inotify\.max_user_instances=512/);
  assert.deepEqual(fit(2, 512), [8, '']);
});

test('the work gets the workers that it cannot do without', () => {
  assert.equal(fit(6, 128)[0], 6);
});

test.run();
