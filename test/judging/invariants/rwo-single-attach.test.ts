import assert from 'node:assert/strict';
import { assertClause, assertHolds, assertQuiet, assertViolates, judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('rwo-single-attach');

test('holds when a volume is detached before it is attached elsewhere', () => {
  const h = new History();
  const volume = h.volume();
  volume.attachment(h.worker);
  volume.attached(h.worker);
  volume.attached(h.worker, false);
  volume.attachment(h.worker, true);
  volume.attachment(h.worker2);
  volume.attached(h.worker2);
  assertHolds(h);
});

test('holds for a volume that allows many nodes', () => {
  const h = new History();
  const volume = h.volume({ accessModes: ['ReadWriteOnce', 'ReadOnlyMany'] });
  for (const node of [h.worker, h.worker2]) volume.arrive(node);
  assertQuiet(h.wait(5));
});

for (const [step, clause] of [
  ['attached', 'volumesAttached'],
  ['attachment', 'VolumeAttachments'],
] as const) {
  test(`is violated by two nodes in ${clause}, however briefly`, () => {
    const h = new History();
    const volume = h.volume();
    volume[step](h.worker);
    volume[step](h.worker2);
    assertViolates(h, 'rwo-single-attach', clause, /pv\/lun-0 \(ReadWriteOnce\) was attached to worker and worker2/);
  });

  test(`is violated by two nodes in ${clause} that a relist finds`, () => {
    const h = new History();
    const volume = h.volume();
    volume[step](h.worker);
    const see = h.wait(1).gap('api');
    h.wait(5);
    volume[step](h.worker2);
    h.wait(1);
    see();
    assertViolates(h, 'rwo-single-attach', clause);
  });
}

test('holds when a relist tells of the new node before the old', () => {
  const h = new History();
  const volume = h.volume();
  volume.attached(h.worker);
  const see = h.gap('api');
  volume.attached(h.worker2);
  volume.attached(h.worker, false);
  see();
  assertHolds(h);
});

test('is violated while one of the nodes is unobserved, as the API alone shows it', () => {
  const h = new History();
  const volume = h.volume();
  h.gap('worker');
  for (const node of [h.worker, h.worker2]) volume.attached(node);
  assertViolates(h, 'rwo-single-attach', 'volumesAttached');
});

test('counts one finding however often the nodes and attachments are heard of again', () => {
  const h = new History();
  const volume = h.volume();
  h.repeat({ seconds: 3, every: 1 }, () => {
    for (const node of [h.worker2, h.worker]) for (const step of ['attached', 'attachment']) volume[step](node);
    h.controlPlane.update({});
  });
  h.gap('api')();
  assert.deepEqual(
    judged(h).main.violations.map(({ count }) => count),
    [1, 1],
  );
});

test('the node that had it first is named first', () => {
  const h = new History();
  const volume = h.volume();
  volume.inUse(h.worker);
  for (const node of [h.worker2, h.worker]) volume.attached(h.wait(1) && node);
  assertViolates(h, 'rwo-single-attach', 'volumesAttached', /to worker2 and worker at once/);
});

test('a second VolumeAttachment counts only if it is attached, of that volume and on another node', () => {
  const holds = [{ attached: false }, { volume: 'lun-1' }, { volume: 'unknown' }, { node: 'worker' }];
  assertClause('rwo-single-attach', 'VolumeAttachments', { holds, breaks: [{}] }, (h, change) => {
    h.volume({ name: 'lun-1', device: '7:1' });
    h.volume().attachment(h.worker);
    const { attachment } = h.events.at(-1);
    h.emit({ kind: 'attachment', attachment: { ...attachment, uid: 'second', node: 'worker2', ...change } });
  });
});

test('a VolumeAttachment that a list leaves out is gone', () => {
  assertClause('rwo-single-attach', 'VolumeAttachments', { holds: [[]], breaks: [['lun-0-worker']] }, (h, uids) => {
    const volume = h.volume();
    volume.attachment(h.worker);
    volume.attachment(h.emit({ kind: 'listed', of: 'attachment', uids }).worker2);
  });
});

test('news of another node or volume in the same instant does not count it again', () => {
  const h = new History();
  const [volume, other] = [h.volume(), h.volume({ name: 'lun-1', device: '7:1' })];
  for (const step of ['attached', 'attachment']) {
    for (const node of [h.worker, h.worker2]) volume[step](node);
    other[step](h.controlPlane);
  }
  assert.deepEqual(
    judged(h).main.violations.map(({ count }) => count),
    [1, 1],
  );
});

test.run();
