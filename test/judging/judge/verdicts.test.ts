import assert from 'node:assert/strict';
import type { KnownIssue } from '../../../harness/judging/judge/known-issue.ts';
import { BUGS, forgetOnRestart, startSuccessor } from '../../support/history-bugs.ts';
import { assertHolds, assertInconclusive, judged, judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/verdicts');

const listed = (mechanism: keyof typeof BUGS, byDesign?: true): KnownIssue => ({
  mechanism,
  byDesign,
  upstream: 'https://example.com/1',
  invariants: [BUGS[mechanism].invariant],
  affects: [{}],
});

const wentBack = (h: History, name = 'app') => h.running({ name }).update({ phase: 'Pending' });

test('violated wins over inconclusive, that over known, that over by-design, and that over passed', () => {
  const h = new History();
  const issues = [listed('finished-pod-readmitted', true), listed('stopped-pod-not-found')];
  const steps = [
    () => h.emit({ kind: 'witness', run: 'main', what: 'a pod', seen: true }),
    () => BUGS['finished-pod-readmitted'].act(h),
    () => BUGS['stopped-pod-not-found'].act(h),
    () => h.emit({ kind: 'witness', run: 'main', what: 'a refused unmount', seen: false }),
    () => wentBack(h),
  ];
  const results = steps.map((step) => {
    step();
    return judged(h, issues).main;
  });
  assert.deepEqual(
    results.map(({ verdict }) => verdict),
    ['passed', 'by-design', 'known', 'inconclusive', 'violated'],
  );
  assert.equal(results[3]?.reason, 'never saw: a refused unmount');
  assert.match(results[4]!.reason, /went from Running to Pending/);
});

test('a skipped run gives its reason, and a failed one is inconclusive', () => {
  const h = new History();
  h.begin('old')
    .end('old', 'skipped', 'it needs 1.27')
    .begin('broken')
    .end('broken', 'failed', 'the fault did not land');
  assert.deepEqual(
    judged(h)
      .results.slice(1)
      .map(({ verdict, reason }) => [verdict, reason]),
    [
      ['skipped', 'it needs 1.27'],
      ['inconclusive', 'the fault did not land'],
    ],
  );
});

test('a history that is cut short passes only the runs that had ended', () => {
  const h = new History();
  const { results } = judgeEvents(h.begin('done').end('done').events);
  assert.deepEqual(
    results.map(({ scenario, verdict, undecided }) => [scenario, verdict, undecided]),
    [
      ['main', 'inconclusive', ['the history ends before this did']],
      ['done', 'passed', []],
      ['cluster', 'inconclusive', ['the history was cut short']],
    ],
  );
});

test('a violation stands in a history that is cut short', () => {
  const h = new History();
  wentBack(h);
  assert.equal(judgeEvents(h.events).main.verdict, 'violated');
});

test('neither an empty history nor an interrupted one is a success', () => {
  const h = new History();
  assert.equal(judgeEvents([]).main.verdict, 'inconclusive');
  const { results } = judgeEvents(h.end().emit({ kind: 'close', interrupted: 'interrupted by SIGINT' }).events);
  assert.deepEqual([results[1]?.verdict, results[1]?.reason], ['inconclusive', 'interrupted by SIGINT']);
});

test('a run may leave its share of pods undecided, and no more', () => {
  const resultWith = (undecidedShare?: number) => {
    const h = new History({ begin: { undecidedShare } });
    h.running();
    for (const name of ['b', 'c', 'd']) h.running({ name, on: h.worker2 });
    h.gap('worker')();
    return judged(h).main;
  };
  assert.deepEqual(
    [undefined, 0.24, 0.25].map((share) => resultWith(share).verdict),
    ['inconclusive', 'inconclusive', 'passed'],
  );
  assert.deepEqual(resultWith(0.25).pods, { seen: 4, undecided: 1 });
});

test('no share covers a doubt that is not about pods', () => {
  const h = new History({ begin: { undecidedShare: 1 } });
  h.starve(15).controlPlane.crash('kube-controller-manager');
  assertInconclusive(h.wait(10), /daemons-stay-up/);
});

test('a gap spares the pods that came after it, went before it or ran elsewhere', () => {
  const h = new History();
  h.running({ name: 'before' }).delete().finish();
  h.running({ name: 'elsewhere', on: h.worker2 });
  h.gap('worker')();
  h.running({ name: 'after' });
  assertHolds(h);
});

test('an open deadline does not count against a run so far, and results can be asked for twice', () => {
  const h = new History();
  h.running().delete();
  const { judge, results } = judgeEvents(h.events);
  assert.equal(judge.soFar('main')?.verdict, 'passed');
  assert.ok(judge.open().some(({ invariant }) => invariant === 'pod-leaves-terminating'));
  assert.deepEqual(judge.results(), results);
});

test('repeats of a finding are grouped and counted', () => {
  const h = new History();
  for (let index = 0; index < 12; index++) wentBack(h, `app-${index}`);
  const { main, breaches } = judged(h);
  assert.deepEqual(
    main.violations.map(({ count, objects }) => [count, objects.length]),
    [[12, 10]],
  );
  assert.deepEqual(
    breaches.map(({ isFirstOfGroup }) => isFirstOfGroup),
    [true, ...Array<boolean>(11).fill(false)],
  );
});

test('a finding has its time, its timeline and the command that repeats it', () => {
  const h = new History({ begin: { again: ['watch', '--', 'sh', '-c', "echo 'hi'"] } });
  const volume = h.volume();
  forgetOnRestart(h, volume);
  startSuccessor(h, volume);
  const { violations, again } = judged(h).main;
  const { at, objects, timeline } = violations.find(({ invariant }) => invariant === 'rwo-single-mount')!;
  assert.deepEqual([at, objects], ['2026-01-01T00:00:13.000Z', ['pv/lun-0']]);
  const lines = timeline.map(({ seconds, where, text }) => `${seconds} ${where} ${text}`);
  const telling = [
    '6 worker unmount refused: target is busy (held by pid 812, sleep)',
    '11 worker kubelet restarted',
    '12 worker dropped the volume from volumesInUse while it was still mounted',
    '12 worker2 mounted the volume for pod new',
  ];
  assert.deepEqual(
    lines.filter((line) => telling.includes(line)),
    telling,
  );
  assert.equal(again, `kube-teardown watch --k8s v1.34.3 -- sh -c 'echo '\\''hi'\\'''`);
});

test('a later attempt stands in only for one that proved nothing', () => {
  const runs = (outcome, replaces) => {
    const h = new History().begin('first').end('first', outcome).begin('second', { replaces }).end('second');
    return judged(h)
      .results.map(({ run }) => run)
      .join();
  };
  assert.equal(runs('failed', 'first'), 'main,second');
  assert.equal(runs('failed'), 'main,first,second');
  assert.equal(runs('completed', 'first'), 'main,first,second');
});

test('a result has its own length, its witnesses and the cells that they gave', () => {
  const h = new History().wait(2).begin('cell');
  h.emit({ kind: 'witness', run: 'cell', what: 'calls', seen: true, cells: ['a'] }).emit({
    kind: 'witness',
    run: 'cell',
    what: 'end',
    seen: true,
  });
  const { judge, main, results } = judged(h.wait(1.5).end('cell').wait(5));
  const { seconds, startedAt, cells, witnesses } = results[1];
  assert.deepEqual([seconds, startedAt, cells, witnesses.length], [1.5, '2026-01-01T00:00:03.000Z', ['a'], 2]);
  assert.ok(!('cells' in main));
  assert.equal(judge.soFar('unknown'), undefined);
});

test('the reason is that of a finding of the winning class', () => {
  const h = new History();
  BUGS['stopped-pod-not-found'].act(h);
  wentBack(h);
  assert.match(judged(h, [listed('stopped-pod-not-found')]).main.reason, /^status-tells-truth: /);
});

test('a volume in doubt weighs as much as a pod, and only once', () => {
  const verdictWith = (undecidedShare) => {
    const h = new History({ begin: { undecidedShare } });
    const volume = h.volume();
    h.running({ volume });
    h.running({ name: 'other' });
    const see = h.gap('worker2');
    h.wait(2);
    see();
    return judged(h.wait(1)).main;
  };
  assert.deepEqual(
    [0.49, 0.5].map((share) => verdictWith(share).verdict),
    ['inconclusive', 'passed'],
  );
  assert.deepEqual(verdictWith(0.5).pods, { seen: 2, undecided: 0 });
});

test('a result lists twenty doubts, and twenty open deadlines', () => {
  const [doubts, open] = [(h) => h.gap('worker')(), (_, pods) => pods.forEach((pod) => pod.delete())].map((act) => {
    const h = new History();
    act(
      h,
      Array.from({ length: 25 }, (_, index) => h.pod({ name: `app-${index}` })),
    );
    return judged(h).main.undecided.length;
  });
  assert.deepEqual([doubts, open], [20, 20]);
});

test("an account of another object does not replace a group's message", () => {
  const h = new History();
  const { uid } = h.running().delete().stop();
  h.running({ name: 'other' }).delete().stop();
  h.emit({ kind: 'warning', object: 'pod/ns/app', uid, reason: 'FailedKillPod', message: '' });
  h.worker.log('Error syncing pod KillContainerError code = NotFound pod="ns/other"');
  const { message, objects } = judged(h).main.violations[0];
  assert.match(message, /^pod\/ns\/app was stopped, yet got a FailedKillPod event/);
  assert.deepEqual(objects, ['pod/ns/app', 'pod/ns/other']);
});

test('a pass has its reason, and so does a failure that gave none', () => {
  const { results } = judged(new History().begin('broken').end('broken', 'failed'));
  assert.deepEqual(
    results.map(({ reason }) => reason),
    ['every witness came and every invariant held', 'it failed'],
  );
});

test.run();
