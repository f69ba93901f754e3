import assert from 'node:assert/strict';
import fc from 'fast-check';
import { watchMounts } from '../../../harness/agent/observers/mount-changes.ts';
import { suite } from '../../support/test.ts';
import { SEEDED } from '../damage.ts';

const test = suite('when the mount table is read');

/** A table that is only a count of its changes, and a watcher that tells of each unless it is paused. */
function start() {
  const node = { changes: 0, seen: 0, reads: 0, hasVolumes: false, sawVolumes: false, isPaused: false };
  let onChange = () => {};
  function poll() {
    const hasChanged = node.seen !== node.changes;
    Object.assign(node, { seen: node.changes, reads: node.reads + 1, sawVolumes: node.hasVolumes });
    return hasChanged;
  }
  const { tick } = watchMounts({ poll, hasVolumes: () => node.sawVolumes }, (listener) => {
    onChange = listener;
    return { pause: () => (node.isPaused = true), resume: () => (node.isPaused = false) };
  });
  function change() {
    node.changes++;
    if (!node.isPaused) onChange();
  }
  return { node, tick, change };
}

test('a change is seen by the next tick, and at once while a volume is mounted', () => {
  const step = fc.constantFrom('tick', 'tick', 'change', 'volume');
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const { node, tick, change } = start();
    for (const what of steps) {
      const isDue = what === 'tick' || node.sawVolumes;
      if (what === 'volume') node.hasVolumes = !node.hasVolumes;
      if (what === 'tick') tick();
      else change();
      if (isDue) assert.equal(node.seen, node.changes);
    }
  });
  fc.assert(property, SEEDED);
});

test('a burst takes one read, and a quiet table is left to the watcher', () => {
  const { node, tick, change } = start();
  for (let count = 0; count < 50; count++) change();
  assert.equal(node.reads, 1);
  for (let count = 0; count < 100; count++) tick();
  assert.ok(!node.isPaused && node.reads < 15);
});

test.run();
