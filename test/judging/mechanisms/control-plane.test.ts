import assert from 'node:assert/strict';
import {
  failReclaim,
  lengthenToleration,
  preemptOneOfTwo,
  refuseEviction,
  skipBackOff,
} from '../../support/history-controller-bugs.ts';
import { CONFIRMED, newJob, watchObjects, write } from '../../support/history-objects.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('mechanisms/control-plane');

const NEAR_MISSES: Record<string, (h: History) => unknown> = {
  'a Job that fails without deleting its pod': (h) => {
    const job = newJob(watchObjects(h));
    job.pod();
    job.job({ conditions: { Failed: '' } });
  },
  'a Job with no back-off, whose pods have no finalizer': (h) => skipBackOff(h, []),
  'a provisioned volume that becomes Failed': (h) => failReclaim(h, { deletesStorage: true }),
  'a namespace that itself goes before its pod': (h) => {
    watchObjects(h).running();
    write(h, 'namespace-controller', 'update', 'namespaces', { name: 'ns' });
    h.namespace({ terminating: true, gone: true });
  },
  'a refusal to evict a healthy pod that its budget can spare': (h) => refuseEviction(h, { ready: true }),
  'a preemption against a budget that selects its victim by a label': (h) => preemptOneOfTwo(h),
  'an eviction before even the first timer ran out': (h) => lengthenToleration(h, 15),
  'a volume that is listed though no detach was ever asked for': (h) => {
    const volume = h.volume({ plugin: 'csi' });
    const attachment = { uid: 'a', name: 'a', attacher: 'test', volume: volume.name, node: 'worker' };
    h.emit({ kind: 'attachment', attachment: { ...attachment, attached: false, terminating: false } });
    volume.attached(h.wait(1).worker);
    h.wait(10);
  },
};

for (const [what, act] of Object.entries(NEAR_MISSES)) {
  test(`${what} has no mechanism`, () => {
    const h = new History();
    act(h);
    const { violations } = judged(h.wait(CONFIRMED)).main;
    assert.deepEqual(
      violations.map(({ mechanism }) => mechanism),
      [undefined],
    );
  });
}

test.run();
