import assert from 'node:assert/strict';
import { Timeline } from '../../../harness/judging/world/timeline.ts';
import { suite } from '../../support/test.ts';

const test = suite('world/timeline');

test('a note is counted only if it repeats the last one, in the same place', () => {
  const timeline = new Timeline();
  for (const [t, note] of ['a x', 'a x', 'b x', 'b y', 'a x'].entries()) timeline.add(t, ...note.split(' '));
  assert.deepEqual(
    timeline.notes.map(({ t, times }) => [t, times]),
    [
      [0, 2],
      [2, 1],
      [3, 1],
      [4, 1],
    ],
  );
});

test('only the last forty notes are kept', () => {
  const timeline = new Timeline();
  for (let t = 0; t < 50; t++) timeline.add(t, 'api', `${t}`);
  assert.deepEqual([timeline.notes.length, timeline.notes[0].t], [40, 10]);
});

test.run();
