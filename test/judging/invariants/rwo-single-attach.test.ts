import { assertHolds, assertQuiet, assertViolates } from '../../support/history-verdicts.ts';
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

test.run();
