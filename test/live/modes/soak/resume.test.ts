import assert from 'node:assert/strict';
import { readFile, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { monotonicMs } from '../../../../harness/agent/spool-format.ts';
import { judgeHistory } from '../../../../harness/judging/judge/check.ts';
import { newClock } from '../../../../harness/live/observe/clock.ts';
import { formatResult } from '../../../../harness/judging/report/terminal.ts';
import { Recorder } from '../../../../harness/live/observe/recorder.ts';
import { interimResults } from '../../../../harness/live/session/interim-results.ts';
import { reopenRecorder } from '../../../../harness/live/session/reopen-recorder.ts';
import { judged } from '../../../support/history-verdicts.ts';
import { History } from '../../../support/history.ts';
import { suite } from '../../../support/test.ts';

const test = suite('resuming a soak');
const PLAN = { command: ['soak', '--seed', '7'], from: 0 };
const BEGIN = { run: 'soak', catchAll: true, undecidedShare: 0.05, plan: PLAN };
const HOUR = 3_600_000;

const soak = () => new History({ begin: BEGIN }).emit({ kind: 'lease', run: 'soak', namespaces: ['ns'] });
const soakOf = (history: History) => judged(history).results.find(({ run }) => run === 'soak')!;

function crashKubelet(history: History): void {
  history.emit({ kind: 'log', node: 'worker', unit: 'kubelet', line: 'panic: nil map', seq: 40 });
  history.emit({ kind: 'daemon', node: 'worker', daemon: 'kubelet', state: 'running', pid: 4321, seq: 41 }).wait(20);
}

/** Writes the history as a harness that began an hour ago would have, flushing often and never closing it. */
async function leftByAKill(out: string, { events }: History, agoMs = HOUR): Promise<void> {
  const recorder = new Recorder(out, { ...newClock(), origin: monotonicMs() - agoMs }, []);
  for (const [index, event] of events.entries()) {
    recorder.take(event);
    if (index % 20 === 0) await recorder.history.flush();
  }
  await recorder.history.flush();
}

test('rebuilds the judge up to a tear, and check agrees with what follows', async ({ folder }) => {
  const [path, history] = [await folder(), soak()];
  crashKubelet(history);
  history.fault({ node: 'worker2', detail: 'still standing' });
  history.wait(100);
  await leftByAKill(path, history);
  const segment = join(path, 'history', '000001.jsonl.gz');
  await truncate(segment, (await stat(segment)).size - 15);
  const torn = await readFile(segment);

  const { recorder, past } = await reopenRecorder(path, []);
  assert.ok(past && past.t < history.t && past.t > history.t - 30_000);
  assert.deepEqual([past.cluster, past.seqs.worker, past.completed], ['test', 41, false]);
  assert.deepEqual(
    [...recorder.world.faults.values()].map(({ detail }) => detail),
    ['still standing'],
  );
  recorder.write({ kind: 'resume', run: 'soak' });
  recorder.write({ kind: 'end', run: 'soak', outcome: 'completed' });
  recorder.write({ kind: 'close' });
  await recorder.history.close();

  const { results } = recorder.results();
  assert.deepEqual(
    results[0]?.violations.map(({ invariant }) => invariant),
    ['daemons-stay-up'],
  );
  assert.deepEqual((await judgeHistory(join(path, 'history'), [])).results(), results);
  assert.deepEqual(await readFile(segment), torn);
  assert.equal((await reopenRecorder(path, [])).past?.completed, true);
});

test('refuses to go on from a time that has not come yet', async ({ folder }) => {
  const path = await folder();
  await leftByAKill(path, soak().wait(600), 0);
  await assert.rejects(reopenRecorder(path, []), /clock is earlier/);
});

test('the interim results never say passed, and do say violated', async ({ folder }) => {
  const [recorder, history] = [new Recorder(await folder(), newClock(), []), soak().wait(5)];
  for (const event of history.events.splice(0)) recorder.judge.take(event);
  assert.deepEqual(
    interimResults(recorder, 'soak').results.map(({ verdict }) => verdict),
    ['inconclusive'],
  );
  crashKubelet(history);
  for (const event of history.events) recorder.judge.take(event);
  assert.equal(interimResults(recorder, 'soak').results[0]?.verdict, 'violated');
});

test('a soak that was stopped carries on in another cluster, whose age is given apart', () => {
  const history = soak().wait(599).end('soak', 'failed', 'interrupted by SIGTERM').emit({ kind: 'close' });
  assert.equal(soakOf(history).reason, 'interrupted by SIGTERM');
  history.t = HOUR;
  const release = { kubernetes: 'v1.34.3', runtime: '', nodes: [], settings: [], flags: [] };
  history.emit({ kind: 'cluster', name: 'second', createdAt: '2026-01-01T00:59:00Z', ...release });
  history.emit({ kind: 'listed', of: 'pod', uids: [] });
  history.emit({ kind: 'resume', run: 'soak' }).wait(120).end('soak');
  const result = soakOf(history);
  assert.deepEqual([result.verdict, result.seconds], ['passed', 3720]);
  assert.deepEqual(result.soak, {
    observedSeconds: 720,
    clusterAgeSeconds: 180,
    clusters: 2,
    resumes: 1,
    lifecycles: 0,
    faults: 0,
  });
  assert.match(
    formatResult(result, { colour: false }),
    /1h 2m in all, 720 s observed.*cluster age 180 s \(the last of 2\)/,
  );
});

test("a finding's command replays the plan around it, and time away does not move the plan", () => {
  const history = soak().wait(900);
  history.t += HOUR;
  history.emit({ kind: 'resume', run: 'soak' }).wait(300);
  crashKubelet(history);
  const again = 'kube-teardown soak --seed 7 --from 12m --duration 10m --k8s v1.34.3';
  assert.equal(soakOf(history).violations[0]?.again, again);
  assert.ok(formatResult(soakOf(history), { colour: false }).includes(again));
});

test('a namespace left undecided weighs as one pod, and does not spoil a soak of many', () => {
  const verdictWith = (pods: number) => {
    const history = soak().namespace({ name: 'doomed', terminating: true });
    for (let made = 0; made < pods; made++) history.pod();
    return soakOf(history.cluster('v1.34.3').end('soak')).verdict;
  };
  assert.deepEqual([verdictWith(19), verdictWith(20)], ['inconclusive', 'passed']);
});

test('a gap in the API leaves undecided the pods that it still shows, and not one that has only leftovers', () => {
  const history = soak();
  history.running({ name: 'gone' }).delete().stop().remove();
  history.running({ name: 'alive' });
  history.gap('api')();
  assert.deepEqual(soakOf(history).pods, { seen: 2, undecided: 1 });
});

test.run();
