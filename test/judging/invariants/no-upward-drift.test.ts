import assert from 'node:assert/strict';
import type { Daemon } from '../../../harness/history/events.ts';
import { assertQuiet, assertUnchecked, assertViolates, judged, judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('no-upward-drift');

/** Calls `act` with the minute, at each minute. It has one tick a minute, which keeps hours quick. */
function soak(minutes: number, act: (history: History, minute: number) => void): History {
  const history = new History({ begin: { catchAll: true, plan: { command: ['soak'], from: 0 } } });
  for (let minute = 0; minute < minutes; minute++) {
    act(history, minute);
    history.t = (minute + 1) * 60_000;
    history.emit({ kind: 'tick', load: 1 });
  }
  return history;
}

const use = (history: History, { mib = 100, descriptors = 30 }, name: Daemon | 'agent' = 'kubelet') =>
  history.emit({
    kind: 'usage',
    node: 'worker',
    processes: [{ name, rssBytes: mib * 2 ** 20, descriptors, cpuSeconds: 0 }],
  });

test("finds a slow leak of a daemon's memory, once", () => {
  const history = soak(12 * 60, (history, minute) => use(history, { mib: 100 + minute / 10 + (minute % 3) * 40 }));
  assertViolates(history, 'no-upward-drift', 'memory', /the memory of kubelet on worker rose steadily from 1\d\d/);
  assert.deepEqual(
    judged(history).main.violations.map(({ count, again }) => ({ count, again })),
    [{ count: 1, again: undefined }],
  );
});

test('finds a leak of descriptors', () => {
  const history = soak(90, (history, minute) => use(history, { descriptors: 30 + minute }));
  assertViolates(history, 'no-upward-drift', 'descriptors');
});

test('finds leftovers that pile up', () => {
  const history = soak(90, (history, minute) => {
    if (minute % 4 === 0) history.emit({ kind: 'holding', node: 'worker', what: 'address', id: `10.244.1.${minute}` });
  });
  assertViolates(history, 'no-upward-drift', 'leftovers', /what pods left behind on worker/);
});

test('finds deletions that get slower, and not those that are given longer', () => {
  const deletions = (lingers: (minute: number) => number, stops: (minute: number) => number) =>
    soak(60, (history, minute) => {
      const [uid, node] = [`pod-${minute}`, 'worker'];
      const pod = {
        uid,
        node,
        name: uid,
        namespace: 'ns',
        phase: 'Running',
        grace: 30,
        restartPolicy: 'Always',
        containers: [],
      };
      const container = { kind: 'container', node, id: uid, pod: uid, name: 'main', pid: 9 } as const;
      history.emit(container).emit({ kind: 'pod', pod: { ...pod, deletionGrace: 30 } });
      history.wait(stops(minute)).emit({ ...container, gone: true });
      history.wait(lingers(minute)).emit({ kind: 'pod', pod, gone: true });
    });
  const drifts = (history: History) => judged(history).breaches.some(({ clause }) => clause === 'deletion-time');
  assert.equal(
    drifts(
      deletions(
        (minute) => 1 + minute / 3,
        () => 1,
      ),
    ),
    true,
  );
  assert.equal(
    drifts(
      deletions(
        () => 1,
        (minute) => 1 + minute / 3,
      ),
    ),
    false,
  );
});

test("is quiet on the hour in which Events pile up, on a sawtooth, and on the agent's own growth", () => {
  assertQuiet(soak(600, (history, minute) => use(history, { mib: 300 + 5 * Math.min(minute, 70) })));
  assertQuiet(
    soak(600, (history, minute) => use(history, { mib: 100 + (minute % 45) * 5, descriptors: 30 + (minute % 20) * 9 })),
  );
  assertQuiet(soak(600, (history, minute) => use(history, { mib: 50 + minute }, 'agent')));
});

test('gives a restarted daemon its warm-up again, and says that it went unjudged', () => {
  const history = soak(600, (history, minute) => {
    if (minute % 120 === 0) {
      const heal = history.fault({ node: 'worker', daemons: ['kubelet'] });
      history.emit({ kind: 'daemon', node: 'worker', daemon: 'kubelet', state: 'running', pid: 5000 + minute });
      heal();
    }
    use(history, { mib: 100 + minute });
  });
  assertQuiet(history);
  assertUnchecked(history, /no-upward-drift: memory of kubelet, for want of a long enough series$/m);
});

test('a series is judged after ten minutes of warm-up and thirty more', () => {
  const after = (minutes) => judged(soak(minutes, (history) => use(history, {}))).main;
  const [young, mature] = [after(40), after(42)];
  assert.equal(young.checked['no-upward-drift'], undefined);
  assert.match(young.unchecked.join('\n'), /descriptors of kubelet, for.*\n.*leftovers, for/);
  assert.equal(mature.checked['no-upward-drift'], 3);
  assert.deepEqual(mature.unchecked, ['no-upward-drift: memory of kubelet, for want of a long enough series']);
});

test('one long series is enough, though the daemon restarts later', () => {
  const history = soak(50, (history, minute) => {
    if (minute === 45) history.worker.restart('kubelet');
    use(history, {});
  });
  assert.doesNotMatch(judged(history).main.unchecked.join(), /descriptors/);
});

test('only a soak that completes says what was too short to judge', () => {
  const unchecked = (history, outcome) =>
    judgeEvents(use(history, {}).end('main', outcome).events).main.unchecked.length;
  const resumed = new History({ begin: { catchAll: true } }).emit({ kind: 'resume', run: 'main' });
  assert.equal(unchecked(new History({ begin: { catchAll: true } }), 'completed'), 0);
  assert.equal(
    unchecked(
      soak(0, () => {}),
      'failed',
    ),
    0,
  );
  assert.equal(unchecked(resumed, 'completed'), 2);
});

test('a steady rise is no finding until it is large', () => {
  assertQuiet(soak(90, (history, minute) => use(history, { descriptors: 30 + minute / 2 })));
  assertQuiet(soak(400, (history, minute) => use(history, { mib: 50 + minute / 12 })));
});

test('what belongs to live pods is not left over, and what belongs to pods that have gone is', () => {
  const drifts = (act) =>
    judged(soak(70, (history, minute) => act(history.pod({ name: `app-${minute}` })))).breaches.some(
      ({ clause }) => clause === 'leftovers',
    );
  const mount = (pod) =>
    pod.node.report({ kind: 'mount', id: pod.uid, path: pod.mountPath, device: '0:9', fs: 'tmpfs' });
  for (const keep of [(pod) => pod.holds('folder'), (pod) => pod.sandbox(), mount]) {
    assert.equal(drifts(keep), false);
    assert.equal(
      drifts((pod) => keep(pod.forceDelete())),
      true,
    );
  }
});

test('deletions that slow by under five seconds in all, or that had no grace, are no finding', () => {
  const drifts = (grace, seconds) =>
    judged(
      soak(60, (history, minute) => {
        const pod = history.pod({ name: `app-${minute}` }).delete(grace);
        history.t += (seconds * minute * 1000) / 60;
        pod.remove();
      }),
    ).breaches.some(({ clause }) => clause === 'deletion-time');
  assert.deepEqual([drifts(30, 30), drifts(30, 5), drifts(0, 30)], [true, false, false]);
});

test.run();
