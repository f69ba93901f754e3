import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { parse } from 'yaml';
import { packageRoot } from '../../harness/package.ts';
import { writeResultsJson } from '../../harness/judging/report/files.ts';
import { readResults } from '../../harness/input/read-results.ts';
import { doubleMount, resultsOf } from '../judging/report/samples.ts';
import { suite } from '../support/test.ts';
import { onBareHost } from './bare-host.ts';

const test = suite('the action');

async function act(cwd: string, args: string, inputs = {}) {
  const files = { GITHUB_OUTPUT: join(cwd, 'output'), GITHUB_STEP_SUMMARY: join(cwd, 'summary') };
  const env = { ...files, RUNNER_TEMP: cwd, KUBE_TEARDOWN_ARGS: args, ...inputs };
  const { exitCode, stdout } = await onBareHost(cwd, [], { script: 'action.js', env });
  const [output, summary] = await Promise.all(
    Object.values(files).map((file) => readFile(file, 'utf8').catch(() => '')),
  );
  return { exitCode, stdout, summary: summary!, out: /^out=(.*)\n$/.exec(output!)?.[1] ?? '' };
}

test('runs, annotates, sums up and names its folder', async ({ folder }) => {
  const cwd = await folder();
  await writeResultsJson(join(cwd, 'a run'), resultsOf(doubleMount));
  const { exitCode, stdout, summary, out } = await act(cwd, 'report\n  "a run"\n');
  assert.equal(exitCode, 0);
  assert.match(stdout, /^::warning title=known/m);
  assert.ok(summary.includes('## kube-teardown: 1 known'), summary);
  assert.ok(existsSync(join(out, 'report.html')));
});

test('reports a run that fails, and expands nothing in its input', async ({ folder }) => {
  const cwd = await folder();
  const { exitCode, summary, out } = await act(cwd, 'watch -- /bin/sh $(:>ran) ; $RUNNER_TEMP --out');
  assert.equal(exitCode, 3);
  assert.ok(summary.includes('1 inconclusive'), summary);
  assert.ok((await readResults(out)).results[0]!.again.includes("-- /bin/sh '$(:>ran)' ';' '$RUNNER_TEMP' --out"));
  assert.ok(!existsSync(join(cwd, 'ran')));
});

test('gives its input `driver` to the command, whose results say how to run it again', async ({ folder }) => {
  const cwd = await folder();
  await writeFile(
    join(cwd, 'a driver'),
    'StorageClass: {FromName: true}\nDriverInfo: {Name: a}\nInstall: {command: a}',
  );
  const { out } = await act(cwd, 'run volumes/driver-away', { KUBE_TEARDOWN_DRIVER: 'a driver' });
  assert.match((await readResults(out)).results[0]!.again, /--driver 'a driver'/);
});

for (const variable of ['GITHUB_OUTPUT', 'GITHUB_STEP_SUMMARY']) {
  test(`names a ${variable} that it cannot write, and loses neither results nor a violation`, async ({ folder }) => {
    for (const [flag, code] of [
      ['', 3],
      ['--strict', 1],
    ] as const) {
      const cwd = await folder();
      await writeResultsJson(join(cwd, 'run'), resultsOf(doubleMount));
      const env = { [variable]: join(cwd, 'no/file'), RUNNER_TEMP: cwd, KUBE_TEARDOWN_ARGS: `report run ${flag}` };
      const { exitCode, stdout, stderr } = await onBareHost(cwd, [], { script: 'action.js', env });
      assert.match(stderr, new RegExp(`^error: Cannot write to ${variable} .*ENOENT.*$`));
      assert.equal(exitCode, code);
      assert.ok(existsSync(/^Report: (.*)$/m.exec(stdout)![1]!));
    }
  });
}

test('annotates bad usage', async ({ folder }) => {
  for (const args of ['run --strikt', 'run "unclosed', 'run --out=mine']) {
    const { exitCode, stdout } = await act(await folder(), args);
    assert.equal(exitCode, 2, args);
    assert.match(stdout, /^::error title=kube-teardown::/);
  }
});

test('puts no expression in a script, and uploads named files whatever happens', async () => {
  type Step = { run?: string; if?: string; with?: { path: string } };
  const { steps } = (parse(await readFile(join(packageRoot, 'action.yml'), 'utf8')) as { runs: { steps: Step[] } })
    .runs;
  for (const { run = '' } of steps) assert.ok(!run.includes('${{'), run);
  const upload = steps.at(-1)!;
  assert.ok(upload.if!.includes('always()'), upload.if!);
  const names = upload
    .with!.path.trim()
    .split('\n')
    .map((path) => basename(path));
  assert.deepEqual(names, [
    'results.json',
    'junit.xml',
    'report.html',
    'track-record.*',
    'history',
    'logs',
    'evidence',
  ]);
});

test.run();
