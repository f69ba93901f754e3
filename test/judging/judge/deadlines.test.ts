import assert from 'node:assert/strict';
import { assertClause, assertInconclusive, judged, judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/deadlines');

const REMOVAL = 'pod-leaves-terminating';

const stuck = (h: History) => h.running().delete().stop().showFinished().cleanUp();

const openIn = (h: History) =>
  judgeEvents(h.events)
    .judge.open()
    .map(({ suspended, contradiction, reason }) => [/deadline was (.*)\)$/.exec(reason)[1], suspended, contradiction]);

test('an open deadline says how far off it is, and whether waiting can settle it', () => {
  const after = (act) => {
    const h = new History();
    act(h, stuck(h));
    return openIn(h);
  };
  assert.deepEqual(
    after((h) => h.wait(10)),
    [['50 s off', false, false]],
  );
  assert.deepEqual(
    after((h) => h.wait(60)),
    [['missed just now', false, false]],
  );
  assert.deepEqual(
    after((h) => h.starve(61)),
    [['missed on a starved host', false, false]],
  );
  assert.deepEqual(
    after((h) => h.worker.stop('kubelet')),
    [['suspended because the kubelet is down', true, false]],
  );
  assert.deepEqual(
    after((h) => (h.worker.report({ kind: 'observer', source: 'busy', sees: false }), h.wait(61))),
    [['missed with nothing from the busy observer', true, false]],
  );
  assert.deepEqual(
    after((h, pod) => pod.remove().node.crash('kubelet')),
    [['4 s off', false, true]],
  );
  assert.deepEqual(
    after((h) => h.wait(61)),
    [],
  );
});

test('a deadline is reviewed with no ticks too, and at the close', () => {
  for (const last of [{ kind: 'witness', run: 'main', what: 'a pod', seen: true }, { kind: 'close' }]) {
    const h = new History();
    const volume = h.volume();
    for (const node of [h.worker, h.worker2]) volume.mounted(node);
    h.t += last.kind === 'close' ? 1000 : 6000;
    assert.equal(judgeEvents(h.emit(last).events).breaches.length, 1, last.kind);
  }
});

test('starvation puts off a contradiction by 5 s at most', () => {
  assertClause('in-use-covers-mounts', 'released', { holds: [7], breaks: [8] }, (h, seconds) => {
    const volume = h.volume();
    volume.arrive(h.worker);
    volume.inUse(h.worker, false);
    h.starve(seconds);
  });
});

test('starvation does not explain what an earlier violation of that pod has proved', () => {
  assertClause('namespace-leaves-terminating', 'pods', { holds: ['OK'], breaks: ['Unknown'] }, (h, code) => {
    const pod = stuck(h);
    h.namespace({ terminating: true });
    h.repeat({ seconds: 100, every: 10 }, () => pod.call('RemovePodSandbox', { code })).starve(20);
  });
});

test('what a gap hid is not listed as excused, and what a condition held up is, by how late it would have been', () => {
  const excusedAfter = (disturb, seconds) => {
    const h = new History();
    const pod = stuck(h);
    const end = disturb(h);
    h.wait(seconds);
    end();
    pod.remove();
    return judged(h.wait(1)).main.excused.map(({ invariant, seconds }) => [invariant, seconds]);
  };
  const stop = (h) => h.worker.stop('kubelet');
  assert.deepEqual(excusedAfter(stop, 70), [[REMOVAL, 10]]);
  assert.deepEqual(excusedAfter(stop, 60), []);
  assert.deepEqual(
    excusedAfter((h) => h.gap('worker'), 70),
    [],
  );
});

test('a deadline that was missed in doubt stays in doubt, though a condition comes later', () => {
  const h = new History();
  const pod = stuck(h);
  h.starve(62).worker.restart('kubelet');
  h.wait(2);
  pod.remove();
  assertInconclusive(h.wait(1), /on a starved host/);
});

test('a deadline that a mechanism explains is one finding for as long as that acts, and a nameless one follows', () => {
  const h = new History();
  const pod = stuck(h);
  const found = () => judged(h).breaches.map(({ violation }) => violation.mechanism);
  h.repeat({ seconds: 150, every: 10 }, () => pod.call('ContainerStatus', { code: 'NotFound' }));
  h.wait(15 - 10 + 60);
  assert.deepEqual(found(), ['status-not-found-blocks-removal']);
  h.wait(1);
  assert.deepEqual(found(), ['status-not-found-blocks-removal', undefined]);
});

test.run();
