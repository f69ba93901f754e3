import assert from 'node:assert/strict';
import { join } from 'node:path';
import { UsageError } from '../../../harness/errors.ts';
import type { ObservedCluster } from '../../../harness/live/scenario/script/observed-cluster.ts';
import { withCluster, type Begin, type Job } from '../../../harness/live/session/with-cluster.ts';
import { suite } from '../../support/test.ts';
import { quietSession, standIn } from './stand-in.ts';

const test = suite("a cluster's life in a session");

const begin = (run: string): Begin => ({ kind: 'begin', run, scenario: `test/${run}`, attempt: 1, again: ['run'] });
const jobOf = (work: Job['work']): Job => ({ workers: 2, runs: [begin('first'), begin('second')], work });

async function skipBoth({ recording }: ObservedCluster): Promise<void> {
  for (const run of ['first', 'second']) {
    recording.emit(begin(run));
    recording.emit({ kind: 'end', run, outcome: 'skipped' });
  }
}

test('if no cluster comes up, every run is inconclusive for that reason, on that release', async (context) => {
  const { provider } = await standIn(context);
  provider.start = () => Promise.reject(new Error('no engine'));
  const { results } = await quietSession(context, {}, (session) => withCluster(session, provider, jobOf(skipBoth)));
  assert.deepEqual(
    results.map(({ run, verdict, reason, kubernetes }) => [run, verdict, reason, kubernetes]),
    ['first', 'second'].map((run) => [run, 'inconclusive', 'no engine', 'v1.34.3']),
  );
});

test('a usage error is thrown on', async (context) => {
  const { provider } = await standIn(context);
  provider.start = () => Promise.reject(new UsageError('no such image'));
  await assert.rejects(
    quietSession(context, {}, (session) => withCluster(session, provider, jobOf(skipBoth))),
    UsageError,
  );
});

test("work that fails ends its runs, and the nodes' logs are saved before the cluster goes", async (context) => {
  const { provider, calls, starts } = await standIn(context);
  const job = jobOf(async ({ recording }) => {
    recording.emit(begin('first'));
    throw new Error('it broke');
  });
  const { results, out } = await quietSession(context, {}, (session) => withCluster(session, provider, job));
  assert.deepEqual(
    results.slice(0, 2).map(({ reason }) => reason),
    ['it broke', 'it broke'],
  );
  assert.deepEqual(calls, ['start', 'logs', 'remove']);
  assert.equal(starts[0]?.bootLogs, join(out, 'logs'));
});

test('a run that takes every finding has its logs saved for a doubt, and not for a pass', async (context) => {
  for (const isBlind of [false, true]) {
    const { provider, calls } = await standIn(context);
    const spec = { phase: 'Pending', grace: 30, restartPolicy: 'Always', containers: [] };
    const gap = { kind: 'gap', source: 'api', since: 0, reason: 'a test' } as const;
    async function work({ recording }: ObservedCluster) {
      recording.emit({ ...begin('all'), catchAll: true });
      recording.emit({ kind: 'pod', pod: { uid: 'p', name: 'p', namespace: 'default', ...spec } });
      if (isBlind) for (const open of [true, false]) recording.emit({ ...gap, open });
      recording.emit({ kind: 'end', run: 'all', outcome: 'completed' });
    }
    const job = { workers: 2, runs: [], work };
    const { results } = await quietSession(context, {}, (session) => withCluster(session, provider, job));
    assert.deepEqual([results[0]?.verdict, calls.includes('logs')], [isBlind ? 'inconclusive' : 'passed', isBlind]);
  }
});

test('an interruption removes the cluster without waiting for logs, and gives its exit code', async (context) => {
  const { provider, calls } = await standIn(context);
  const { results, interruptedWith } = await quietSession(context, {}, (session, interrupt) =>
    withCluster(
      session,
      provider,
      jobOf(async () => interrupt()),
    ),
  );
  assert.deepEqual([results[0]?.reason, interruptedWith], ['interrupted by SIGINT', 130]);
  assert.deepEqual(calls, ['start', 'remove']);
});

test('the cluster stays until the open deadlines are decided', async (context) => {
  const { provider, calls } = await standIn(context);
  const job = jobOf(async (observed) => {
    await skipBoth(observed);
    const namespace = { uid: 'u', name: 'doomed', terminating: true };
    observed.recording.emit({ kind: 'namespace', namespace });
    const stop = observed.recorder.listen((event) => {
      if (event.kind !== 'tick' || event.t < emittedAt + 1000) return;
      stop();
      calls.push('namespace gone');
      observed.recording.emit({ kind: 'namespace', namespace, gone: true });
    });
    const emittedAt = observed.recorder.clock.now();
  });
  await quietSession(context, {}, (session) => withCluster(session, provider, job));
  assert.deepEqual([calls[1], calls.at(-1)], ['namespace gone', 'remove']);
});

test('an interruption of that wait keeps the results, and leaves what is open undecided', async (context) => {
  const { provider, calls } = await standIn(context);
  const { results, interruptedWith } = await quietSession(context, {}, (session, interrupt) => {
    session.progress.status = interrupt;
    const job = jobOf(async (observed) => {
      await skipBoth(observed);
      observed.recording.emit({ kind: 'namespace', namespace: { uid: 'u', name: 'doomed', terminating: true } });
    });
    return withCluster(session, provider, job);
  });
  assert.deepEqual([results[0]?.verdict, interruptedWith, calls], ['skipped', 130, ['start', 'remove']]);
  assert.match(results.flatMap(({ undecided }) => undecided).join(), /doomed/);
});

const KEPT: [string, (observed: ObservedCluster) => void, string][] = [
  ['keeps a clean cluster', () => {}, 'keep'],
  [
    'removes one in which a fault stands',
    ({ recording }) =>
      recording.emit({ kind: 'fault', id: 'f', name: 'stop', stage: 'landed', node: 'worker', detail: '' }),
    'remove',
  ],
  [
    'keeps one with a lost mount, but not for reuse',
    ({ recording, recorder }) => {
      recording.emit({ kind: 'disk', volume: 'lun', device: '7:3' });
      recording.emit({
        kind: 'mount',
        node: 'worker',
        id: '1',
        path: '/var/lib/kubelet/lun',
        device: '7:3',
        fs: 'ext4',
      });
      recorder.breached = () => true;
    },
    'keep dirty',
  ],
];

for (const [title, act, expected] of KEPT) {
  test(`--keep ${title}`, async (context) => {
    const { provider, calls } = await standIn(context);
    const job = { ...jobOf(async (observed) => act(observed)), settlesItself: true };
    await quietSession(context, { keep: true }, (session) => withCluster(session, provider, job));
    assert.equal(calls.at(-1), expected);
  });
}

test.run();
