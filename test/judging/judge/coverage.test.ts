import assert from 'node:assert/strict';
import type { Event, EventOf } from '../../../harness/history/events.ts';
import { knownIssuesFor } from '../../../harness/input/known-issues.ts';
import type { World } from '../../../harness/judging/world/world.ts';
import { NOT_IN_EXISTING } from '../../../harness/live/observe/cluster-event.ts';
import { load } from '../../history/synthetic.ts';
import { asExisting } from '../../support/as-existing.ts';
import { judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/coverage');
const knownIssues = [...(await knownIssuesFor({}))];

interface Watch extends Partial<EventOf<'cluster'>['existing']> {
  observed?: string[];
  uncertaintyMs?: number;
}

/** As a watch with --kubeconfig would have recorded it, if that ends now. */
function watched(
  history: History,
  { observed = ['control-plane', 'worker', 'worker2'], uncertaintyMs = 0, namespaces }: Watch = {},
) {
  const events = history.events
    .filter((event) => !NOT_IN_EXISTING.includes(event.kind) && (!('node' in event) || observed.includes(event.node!)))
    .flatMap((event): Event[] => {
      if (event.kind === 'begin') return [{ ...event, catchAll: true }];
      if (event.kind !== 'cluster') return [event];
      const starts = observed.flatMap((node): Event[] => [
        { t: 0, kind: 'clock', node, offsetMs: 0, uncertaintyMs },
        { t: 0, kind: 'coverage', node, observed: true },
      ]);
      return [{ ...event, existing: { lacks: NOT_IN_EXISTING, namespaces } }, ...starts];
    });
  const { t } = history;
  const end: Event[] = events.some(({ kind }) => kind === 'end')
    ? []
    : [{ t, kind: 'end', run: 'main', outcome: 'completed' }];
  const { main, breaches, judge } = judgeEvents([...events, ...end, { t, kind: 'close' }]);
  return { ...main, world: judge.world, broken: [...new Set(breaches.map(({ violation }) => violation.invariant))] };
}

test('an ordinary deletion passes, and what needs the audit log or calls is unchecked and not counted', () => {
  const history = new History();
  history.running().delete().finish();
  const { verdict, reason, unchecked, checked } = watched(history.wait(100));
  assert.equal(verdict, 'passed', reason);
  assert.ok(unchecked.includes('deletion-has-a-cause: what rests on the audit log'));
  assert.ok(unchecked.includes('stop-has-a-cause: what rests on CRI and CSI calls'));
  assert.deepEqual([checked!['pod-leaves-terminating'], checked!['clean-delete-is-quiet']], [1, undefined]);
});

test('a deadline waits for as long as a failing call could have excused it', () => {
  const history = new History();
  history.running().delete(1).exit();
  assert.ok(!watched(history.wait(139)).broken.includes('pod-leaves-terminating'));
  assert.ok(watched(history.wait(3)).broken.includes('pod-leaves-terminating'));
});

test("a double mount is convicted only beyond both clocks' uncertainty", () => {
  const history = new History();
  const volume = history.volume();
  volume.mounted(history.worker);
  volume.mounted(history.worker2);
  assert.deepEqual(watched(history.wait(8)).broken, ['rwo-single-mount']);
  assert.deepEqual(watched(history, { uncertaintyMs: 3000 }).broken, []);
  assert.deepEqual(watched(history.wait(1), { uncertaintyMs: 3000 }).broken, ['rwo-single-mount']);
});

test('a contradiction with the API must outlast an outage that is too short to be a gap', () => {
  const history = new History();
  const volume = history.volume();
  volume.attached(history.worker);
  volume.mounted(history.worker);
  assert.deepEqual(watched(history.wait(7)).broken, []);
  assert.deepEqual(watched(history.wait(1)).broken, ['in-use-covers-mounts']);
});

test('the time that it takes to remove the cluster or the agents convicts nothing', () => {
  const history = new History();
  const volume = history.volume();
  volume.attached(history.worker);
  volume.mounted(history.worker);
  history.wait(1).end().t += 30_000;
  assert.deepEqual(judgeEvents([...history.events, { t: history.t, kind: 'close' }]).main.violations, []);
  assert.deepEqual(watched(history).broken, []);
});

test("a static pod's mirror is not a second pod", () => {
  const history = new History();
  history.running({ mirrorOf: 'static' });
  assert.deepEqual([...watched(history).world.pods.keys()], ['static']);
});

function leave(history: History, { name, record }: History['worker']): void {
  history.emit({ kind: 'coverage', node: name, observed: false }).emit({ kind: 'node', record, gone: true });
}

test('a member of the control plane that is down suspends deadlines only while no other runs, and not once it has left', () => {
  const isStuckAfter = (then: (history: History) => void) => {
    const history = new History();
    history.running().delete(1).exit();
    then(history);
    return watched(history.wait(400)).broken.includes('pod-leaves-terminating');
  };
  const stop = ({ controlPlane }: History) => controlPlane.crash('kube-apiserver');
  assert.ok(!isStuckAfter(stop));
  assert.ok(isStuckAfter((history) => (history.worker2.start('kube-apiserver'), stop(history))));
  assert.ok(isStuckAfter((history) => (stop(history), leave(history, history.controlPlane))));
});

test('a node that joins again under its name has not lost its kubelet', () => {
  const history = new History();
  leave(history, history.worker);
  history.wait(60).worker.update({});
  history.emit({ kind: 'coverage', node: 'worker', observed: true });
  for (const daemon of ['kubelet', 'containerd'] as const) history.worker.start(daemon);
  history.worker.log('Started kubelet');
  const { verdict, reason } = watched(history.wait(60));
  assert.equal(verdict, 'passed', reason);
});

test('a node that has left is forgotten, with what was placed on it', () => {
  const history = new History();
  const volume = history.volume();
  volume.arrive(history.worker);
  volume.leave(history.worker);
  leave(history, history.worker);
  const known = ({ nodes, volumes }: World) => [nodes.has('worker'), volumes.get(volume.name)!.placements.size];
  assert.deepEqual(known(watched(history.wait(890)).world), [true, 1]);
  assert.deepEqual(known(watched(history.wait(30)).world), [false, 0]);
});

test("a device's number says nothing of another node", () => {
  const history = new History();
  history.volume().mounted(history.worker);
  history.worker2.report({ kind: 'mount', id: 'm', path: '/mnt/other', device: '7:0', root: '/', fs: 'ext4' });
  history.wait(10);
  assert.equal(judgeEvents(history.events).breaches[0]?.violation.invariant, 'rwo-single-mount');
  assert.deepEqual(watched(history).broken, []);
});

test('a pod on a node with no agent is unchecked, unless the node is down and so is what blocks it', () => {
  const history = new History();
  history.running().delete();
  const elsewhere = { observed: ['worker2'] };
  const { verdict, unchecked } = watched(history.wait(300), elsewhere);
  assert.equal(verdict, 'passed');
  assert.ok(unchecked.includes('pod-leaves-terminating: what happens on a node with no agent'));
  history.worker.update({ ready: false });
  assert.match(watched(history.wait(5), elsewhere).reason, /still Terminating .* worker is unreachable/);
});

test('only the chosen namespaces are judged', () => {
  const history = new History();
  history.running().delete();
  history.wait(300);
  assert.equal(watched(history, { namespaces: ['other'] }).verdict, 'passed');
  assert.equal(watched(history, { namespaces: ['ns'] }).verdict, 'violated');
});

test('a deletion after the end of the watch leaves no deadline open, and one before it does', () => {
  for (const isAfter of [true, false]) {
    const history = new History();
    const pod = history.running();
    if (isAfter) history.end().wait(1);
    pod.delete();
    assert.equal(watched(history.wait(1)).verdict, isAfter ? 'passed' : 'inconclusive');
  }
});

test("a finished pod's sandbox, an upgraded control plane and a new node that is not Ready yet are no findings", () => {
  const history = new History();
  history.worker.report({ kind: 'holding', what: 'sandbox', id: 'abc' });
  history.controlPlane.crash('kube-apiserver');
  history.wait(1).controlPlane.start('kube-apiserver');
  history.worker2.update({ ready: false });
  const { verdict, reason } = watched(history.wait(400));
  assert.equal(verdict, 'passed', reason);
});

test('a real run, without the sources that such a watch lacks and with its clocks 3 s out, has no new violation', async () => {
  const history = await load('test/fixtures/default-run-format-1/history');
  const found = (events: Event[]) =>
    judgeEvents(events, knownIssues).breaches.map(
      ({ run, clause, violation }) => `${run} ${violation.invariant} ${clause}`,
    );
  const real = new Set(found(history));
  for (const limits of [{ lateMs: 3000 }, { lateMs: -3000, hidesControlPlane: true }, { fromShare: 0.5 }])
    assert.deepEqual(
      found(asExisting(history, limits)).filter((each) => !real.has(each)),
      [],
      JSON.stringify(limits),
    );
});

test('real watches of a plain kind cluster, with a clock 30 s off, get their verdicts again', async () => {
  const resultsOf = async (name: string) =>
    judgeEvents(await load(`test/fixtures/existing-cluster/${name}`), knownIssues).results;
  assert.deepEqual(
    (await resultsOf('ordinary')).map(({ verdict }) => verdict),
    ['passed', 'passed'],
  );
  const [stuck, provoked] = await resultsOf('faults');
  assert.match(stuck!.reason, /still Terminating .* the finalizer example.test\/hold \(this began before/);
  assert.equal(provoked!.verdict, 'known');
  const steps = provoked!.violations[0]!.timeline.map(({ text }) => text);
  assert.equal(steps[0], 'had already mounted the volume');
  assert.deepEqual(
    steps.filter((text) => text.startsWith('attached')),
    ['attached the volume to plainx-worker2'],
  );
});

test.run();
