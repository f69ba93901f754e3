import assert from 'node:assert/strict';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { execa } from 'execa';
import type { Event } from '../../harness/history/events.ts';
import type { Result } from '../../harness/judging/judge/results.ts';
import { writeResultsJson } from '../../harness/judging/report/files.ts';
import { readResults } from '../../harness/input/read-results.ts';
import { HEADER, save, tick } from '../history/synthetic.ts';
import { at, doubleMount, result, resultsOf } from '../judging/report/samples.ts';
import { suite } from '../support/test.ts';
import { assertRefused, onBareHost } from './bare-host.ts';

const test = suite('report and check');

const saveRun = (cwd: string, name: string, ...results: Result[]) =>
  writeResultsJson(join(cwd, name), resultsOf(...results));

test('report merges shards and versions, and counts each attempt once', async ({ folder }) => {
  const cwd = await folder();
  await saveRun(cwd, 'a', result(), doubleMount);
  await saveRun(cwd, 'b', result({ kubernetes: 'v1.33.4' }), result({ startedAt: at(1) }));
  const env = { GITHUB_STEP_SUMMARY: join(cwd, 'summary') };
  const { exitCode, stdout } = await onBareHost(cwd, 'report a b a --strict --github --out all'.split(' '), { env });
  const { results } = await readResults(join(cwd, 'all'));
  assert.deepEqual(
    results.map(({ kubernetes, verdict, attempt }) => `${kubernetes} ${verdict} ${attempt}`),
    ['v1.34.3 passed 1', 'v1.34.3 known 1', 'v1.33.4 passed 1', 'v1.34.3 passed 2'],
  );
  assert.equal(exitCode, 1);
  assert.match(stdout, /^::error title=known%3A volumes\/busy-mount-kubelet-restart/m);
  assert.ok((await readFile(env.GITHUB_STEP_SUMMARY, 'utf8')).includes('1 known, 3 passed'));
});

test("report joins a proof's red and green shards into one row, and fails with it", async ({ folder }) => {
  const cwd = await folder();
  const { scenario } = doubleMount;
  const issue = {
    mechanism: 'kubelet-restart-before-unstage',
    upstream: 'https://example.com/7',
    invariants: ['rwo-single-mount'],
    affects: [{}],
    proofs: [{ scenario, red: '1.34.3', green: '1.35.0' }],
  };
  for (const [colour, release] of Object.entries({ red: '1.34.3', green: '1.35.0' })) {
    await saveRun(cwd, colour, { ...doubleMount, kubernetes: `v${release}` });
    await writeFile(join(cwd, colour, 'track-record.json'), JSON.stringify([{ issue, scenario, release, colour }]));
  }
  const { exitCode, stdout } = await onBareHost(cwd, ['report', 'red', 'green', '--out', 'all']);
  assert.ok(stdout.includes('| 1.34.3: 1 of 1 | 1.35.0: 0 of 1 (fails) |'), stdout);
  assert.match(await readFile(join(cwd, 'all/report.html'), 'utf8'), /<h1>Failed<.*Proof of a known issue, fails/);
  assert.equal(exitCode, 1);
});

test('check exits as a watch whose command failed did', async ({ folder }) => {
  const cwd = await folder();
  await save(join(cwd, 'history'), [
    { t: 0, kind: 'begin', run: 'w', scenario: 'watch', attempt: 1, again: ['watch'], catchAll: true },
    { t: 1, kind: 'end', run: 'w', outcome: 'failed', reason: 'the command failed: it exited with code 7' },
    { t: 2, kind: 'close' },
  ]);
  const { exitCode, stdout } = await onBareHost(cwd, ['check', '.']);
  assert.ok(stdout.includes('exited with code 7'), stdout);
  assert.equal(exitCode, 1);
});

test('report does not pass results whose history is cut', async ({ folder }) => {
  const cwd = await folder();
  const reportOn = async (name: string, events: Event[]) => {
    await saveRun(cwd, name, result());
    await save(join(cwd, name, 'history'), events);
    const { exitCode, stderr } = await onBareHost(cwd, ['report', name]);
    return `${exitCode} ${stderr}`;
  };
  assert.equal(await reportOn('whole', [{ t: 31_160, kind: 'close' }]), '0 ');
  assert.match(await reportOn('early', [{ t: 20_000, kind: 'close' }]), /^3 warning: early\/history was cut short/);
  assert.match(await reportOn('cut', [tick(1)]), /^3 warning: cut\/history was cut short/);
});

test("report refuses another run's history before it writes anything", async ({ folder }) => {
  const cwd = await folder();
  await saveRun(cwd, 'good', result());
  await saveRun(cwd, 'other', result());
  await save(join(cwd, 'other/history'), [{ t: 9, kind: 'close' }], { ...HEADER, startedAt: at(5000) });
  const refusal = /^error: other\/history began at .*, and is not the history of the results beside it$/;
  await assertRefused(cwd, ['report', 'good', 'other', '--out', 'all'], refusal);
  await saveRun(cwd, 'cut', result());
  await save(join(cwd, 'cut/history'), [tick(9)], { ...HEADER, startedAt: at(5000) });
  await assertRefused(cwd, ['report', 'cut', '--out', 'all'], /is not the history of the results beside it$/);
  await writeFile(join(cwd, 'other/history/000001.jsonl.gz'), gzipSync('{"level":"info"}\n'));
  await assertRefused(cwd, ['report', 'other', '--out', 'all'], /this is not a kube-teardown history$/);
  assert.deepEqual((await readdir(cwd)).sort(), ['cut', 'good', 'other']);
});

test('report writes its reports, without timelines, before it refuses a damaged history', async ({ folder }) => {
  const cwd = await folder();
  await saveRun(cwd, 'run', result());
  await mkdir(join(cwd, 'run/history'));
  await writeFile(join(cwd, 'run/history/000001.jsonl.gz'), 'not gzip at all');
  await assertRefused(cwd, ['report', 'run', '--out', 'all'], /000001\.jsonl\.gz, line 1: the file is damaged/);
  assert.ok((await readFile(join(cwd, 'all/report.html'), 'utf8')).includes('Timelines are missing'));
});

test('report refuses a verdict that its violations contradict, and a FIFO', async ({ folder }) => {
  const cwd = await folder();
  await saveRun(cwd, 'edited', { ...doubleMount, verdict: 'passed' });
  await assertRefused(cwd, ['report', 'edited'], /results\[0\].verdict: is passed, but .* make it known/);
  await execa('mkfifo', [join(cwd, 'results.json')]);
  await assertRefused(cwd, ['report', '.'], /results\.json: it is not a regular file/);
});

test('report refuses a start that is not a time, and takes results that have none', async ({ folder }) => {
  const cwd = await folder();
  await saveRun(cwd, 'edited', result({ startedAt: 'yesterday' }));
  await assertRefused(cwd, ['report', 'edited'], /results\[0\].startedAt: is not a date and time/);
  await saveRun(cwd, 'bare', result({ startedAt: '' }), result({ startedAt: undefined }));
  assert.equal((await onBareHost(cwd, ['report', 'bare'])).exitCode, 0);
});

test('damaged input is named, and nothing is written', async ({ folder }) => {
  const cwd = await folder();
  await saveRun(cwd, 'good', result());
  await mkdir(join(cwd, 'cut'));
  await writeFile(join(cwd, 'cut/results.json'), '{"format": 1, "res');
  await assertRefused(cwd, ['report', 'good', 'cut'], /cut\/results\.json is not JSON/);
  await assertRefused(cwd, ['report', 'nowhere'], /no results\.json in nowhere/);
  await writeFile(join(cwd, 'good/track-record.json'), '[{}]');
  await assertRefused(cwd, ['report', 'good'], /track-record\.json is damaged/);

  await assertRefused(cwd, ['check', 'cut'], /cut/);
  const history = await save(join(cwd, 'cut/history'), [{ t: 0, kind: 'close' }]);
  const [segment] = await readdir(history);
  await writeFile(join(history, segment!), 'not gzip at all');
  await assertRefused(cwd, ['check', 'cut', '--out', 'again'], new RegExp(segment!));
  assert.deepEqual((await readdir(cwd)).sort(), ['cut', 'good']);
});

test.run();
