import assert from 'node:assert/strict';
import {
  assertHolds,
  assertInconclusive,
  assertQuiet,
  assertUnchecked,
  assertViolates,
  judged,
} from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('rwo-single-mount');

function overlap(seconds: number, load?: number) {
  const h = new History();
  const volume = h.volume();
  volume.mounted(h.worker);
  h.wait(1.1);
  volume.mounted(h.worker2);
  h.wait(seconds, load);
  volume.mounted(h.worker, false);
  volume.mounted(h.worker2, false);
  return h.wait(2);
}

test('holds for an overlap that the observers could have made up', () => assertHolds(overlap(0.4)));

test('is violated by a longer overlap, even between two ticks', () => {
  assertViolates(overlap(0.7), 'rwo-single-mount', 'mounted', /a leftover mount on worker, with no writer there/);
});

test('is inconclusive for a short overlap on a starved host', () => {
  assertInconclusive(overlap(1.2, 20), /rwo-single-mount: on a starved host/);
});

test('is violated by a long overlap on a starved host', () => {
  assertViolates(overlap(8, 20), 'rwo-single-mount', 'mounted');
});

test('tells of two live writers once the ledger shows them, and counts one finding', () => {
  const h = new History();
  const volume = h.volume();
  const writers = [h.running({ volume, name: 'old' }), h.running({ volume, name: 'new', on: h.worker2 })];
  assertViolates(h, 'rwo-single-mount', 'mounted', /pod old still ran on worker/);
  assertUnchecked(h, /keep no ledger/);
  h.worker.report({ kind: 'ledger', device: volume.device, writers: writers.map(({ uid }) => uid) });
  const violation = judged(h.wait(1)).main.violations.find(({ invariant }) => invariant === 'rwo-single-mount');
  assert.match(violation!.message, /two live writers: old and new/);
  assert.equal(violation!.count, 1);
});

test('is violated by a mount that lives on only inside a container', () => {
  const h = new History();
  const volume = h.volume();
  h.running({ volume, name: 'old' }).mounted(false);
  volume.leave(h.worker);
  h.running({ volume, name: 'new', on: h.worker2 });
  assertViolates(h, 'rwo-single-mount', 'mounted', /lives on only inside the container/);
});

test('holds when the first node has lost power', () => {
  const h = new History();
  const volume = h.volume();
  volume.mounted(h.worker);
  h.worker.powerOff();
  volume.mounted(h.worker2);
  assertQuiet(h.wait(10));
});

test('holds for a volume that is a different thing on each node', () => {
  const h = new History();
  const volume = h.volume({ plugin: 'local' });
  for (const node of [h.worker, h.worker2]) volume.mounted(node);
  assertQuiet(h.wait(10));
});

test('waits out a gap, and then goes by what the census shows', () => {
  const afterGap = (mounts: string[]) => {
    const h = new History();
    const volume = h.volume();
    volume.mounted(h.worker);
    const see = h.gap('worker');
    volume.mounted(h.worker2);
    h.wait(10).worker.report({ kind: 'census', mounts, containers: [], holdings: [] });
    see();
    return h.wait(1);
  };
  assertInconclusive(afterGap([]), /rwo-single-mount: across a gap/);
  assertViolates(afterGap(['global-lun-0']), 'rwo-single-mount', 'mounted');
});

test.run();
