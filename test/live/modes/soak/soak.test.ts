import assert from 'node:assert/strict';
import { parseAddress } from '../../../../harness/input/address.ts';
import { judgeHistory } from '../../../../harness/judging/judge/check.ts';
import { claimFolder, reopenFolder, type SoakSettings } from '../../../../harness/live/modes/soak/folder.ts';
import { serveMetrics } from '../../../../harness/live/modes/soak/metrics.ts';
import { faultsBetween } from '../../../../harness/live/modes/soak/plan.ts';
import { runSoak } from '../../../../harness/live/modes/soak/soak.ts';
import { historyFolder } from '../../../../harness/live/observe/recorder.ts';
import { faultNamed } from '../../../../harness/live/scenario/faults/by-name.ts';
import { suite } from '../../../support/test.ts';
import { quietSession, standIn } from '../../session/stand-in.ts';

const test = suite('a soak');
const SETTINGS: SoakSettings = {
  target: { choices: {}, flags: [] },
  workers: 2,
  duration: 1,
  from: 0,
  seed: 7,
  faults: 'none',
  maxDisk: 2 ** 20,
  failFast: false,
  strict: false,
  keep: false,
};

/** Each call of `soak` is one process's share of it. */
async function soakOnStandIn(context: Parameters<typeof standIn>[0], changes: Partial<SoakSettings> = {}) {
  const stand = await standIn(context);
  const path = await context.folder();
  (await claimFolder(path, { ...SETTINGS, ...changes })).release();
  async function soak(interruptsAt?: string) {
    const folder = await reopenFolder(path, {});
    return quietSession(context, { folder }, (session, interrupt) => {
      session.recorder.listen(({ kind }) => kind === interruptsAt && interrupt());
      // With no namespaces, as the stand-in can make none.
      return runSoak(session, stand.provider, { ...folder.settings, concurrency: 0 });
    }).finally(() => folder.release());
  }
  return { ...stand, path, soak };
}

test('reaches the faults of its plan', async (context) => {
  const plan = { ...SETTINGS, faults: 'safe' } as const;
  const planned = [...faultsBetween(plan, 0, 3_600_000)].find(({ name }) => name === 'restart-kubelet')!;
  const { soak } = await soakOnStandIn(context, { ...plan, from: planned.at, duration: 120_000 });
  const first = (await soak('fault')).events.find((event) => event.kind === 'fault');
  assert.equal(first?.name, faultNamed(planned.name).recordedAs);
});

test("that did no work is inconclusive, and saves the nodes' logs", async (context) => {
  const { soak, calls } = await soakOnStandIn(context);
  const [result] = (await soak()).results;
  assert.equal(result?.verdict, 'inconclusive');
  assert.match(result.reason, /at least 10 pod lifecycles \(there were 0\)/);
  assert.deepEqual(calls, ['start', 'logs', 'remove']);
});

test('that was stopped takes over its cluster, and once ended only writes its reports again', async (context) => {
  const { soak, provider, cluster, calls, path } = await soakOnStandIn(context);
  const stopped = await soak('begin');
  assert.match(stopped.printed, /Stopped early: interrupted by SIGINT. Carry on with: kube-teardown soak --resume/);

  provider.takeOver = () => Promise.reject(new Error('the engine is down'));
  assert.deepEqual(
    (await soak()).events.map(({ kind }) => kind),
    ['end', 'close'],
  );

  provider.takeOver = async () => [cluster];
  const resumed = await soak();
  assert.deepEqual([resumed.results[0]?.soak?.resumes, resumed.results[0]?.soak?.clusters], [1, 1]);
  assert.doesNotMatch(resumed.results[0]!.undecided.join(), /interrupted|engine/);
  assert.equal(calls.filter((call) => call === 'start').length, 1);

  calls.length = 0;
  const again = await soak();
  assert.deepEqual([again.events, calls], [[], ['remove']]);
  assert.deepEqual((await judgeHistory(historyFolder(path), [])).results(), again.results);
});

test('serves its figures where it is told to, and says so if it cannot', async (context) => {
  const metrics = await serveMetrics(parseAddress('127.0.0.1:0'));
  context.defer(() => metrics.close());
  await quietSession(context, {}, async ({ recorder }) => {
    metrics.follow(recorder);
    recorder.write({
      kind: 'begin',
      run: 'soak',
      scenario: 'soak',
      attempt: 1,
      again: [],
      plan: { command: [], from: 0 },
    });
    recorder.write({ kind: 'plan', run: 'soak', concurrency: 4, work: [], moves: [] });
    recorder.write({ kind: 'fault', stage: 'landed', id: 'a', name: 'partition', detail: '' });
  });
  for (let scrape = 0; scrape < 2; scrape++)
    assert.match(
      await (await fetch(metrics.url)).text(),
      /^process_resident[^]*^kube_teardown_faults_total 1$[^]*^kube_teardown_concurrency 4$/m,
    );
  assert.equal((await fetch(new URL('/', metrics.url))).status, 404);
  await assert.rejects(
    serveMetrics(parseAddress(new URL(metrics.url).host)),
    /--metrics cannot listen on 127.0.0.1:.*EADDRINUSE/,
  );
  assert.deepEqual(parseAddress('[::1]:9464'), { host: '::1', port: 9464 });
  for (const text of ['9464', ':9464', '0:9464', 'localhost', 'localhost:65536', '::1:9464'])
    assert.throws(() => parseAddress(text), /Expected HOST:PORT/);
});

test.run();
