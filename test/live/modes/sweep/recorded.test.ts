// A real sweep of two cells on 1.22.4, which was sent SIGTERM and resumed. It pins format 1 of the sweep's state.
import assert from 'node:assert/strict';
import { cp, rm, stat, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { gridsOf } from '../../../../harness/judging/grid/grid.ts';
import { readResults } from '../../../../harness/input/read-results.ts';
import { reopenRecorder } from '../../../../harness/live/session/reopen-recorder.ts';
import { AttemptQueue } from '../../../../harness/live/modes/sweep/queue.ts';
import { reopenFolder } from '../../../../harness/live/modes/sweep/folder.ts';
import { KNOWN_ISSUES } from '../../../../suites/known-issues.ts';
import { onBareHost } from '../../../cli/bare-host.ts';
import { suite } from '../../../support/test.ts';

const test = suite('a recorded sweep');
const verdicts = ({ results }) => results.map(({ scenario, attempt, verdict }) => [scenario, attempt, verdict]);

async function copyIn(folder) {
  const path = join(await folder(), 'sweep');
  await cp(new URL('../../../fixtures/sweep-format-1', import.meta.url), path, { recursive: true });
  return path;
}

test('opens whole, is judged as it was when it ran, and has only the cells that were not chosen left', async (context) => {
  const sweep = await reopenFolder(await copyIn(context.folder), {});
  context.defer(() => sweep.release());
  assert.deepEqual([sweep.begun, sweep.settings.seed, sweep.settings.patterns.length], [true, 1, 2]);

  const results = (await reopenRecorder(sweep.path, KNOWN_ISSUES)).recorder.results();
  assert.deepEqual(verdicts(results), verdicts(await readResults(sweep.path)));
  const { cells } = results.results.find(({ scenario }) => scenario === 'sweep/shared/undisturbed');
  assert.equal(new AttemptQueue(cells, results.results).left, cells.length - 2);
  assert.deepEqual(
    gridsOf(results.results)[0].rows.map(({ step }) => step),
    ['before', 'after', 'before second', 'after second'].map((when) => `${when} NodeUnpublishVolume`),
  );
});

test('check and report draw its grid, and the interruption no longer counts', async ({ folder }) => {
  const path = await copyIn(folder);
  for (const command of ['check', 'report']) {
    const { exitCode, stdout } = await onBareHost(join(path, '..'), [command, 'sweep']);
    assert.match(stdout, /Sweep of v1\.22\.4.*\d+ not run/s);
    assert.equal(exitCode, 0, stdout);
  }
});

test('neither check nor report passes it once the segment of its resume is lost', async ({ folder }) => {
  const path = await copyIn(folder);
  await rm(join(path, 'history/000002.jsonl.gz'));
  const checked = await onBareHost(join(path, '..'), ['check', 'sweep']);
  const reported = await onBareHost(join(path, '..'), ['report', 'sweep']);
  assert.deepEqual([checked.exitCode, reported.exitCode], [3, 3]);
  assert.match(reported.stderr, /^warning: sweep\/history was cut short/);
});

test('check and report both refuse it once its first segment is cut', async ({ folder }) => {
  const path = await copyIn(folder);
  const first = join(path, 'history/000001.jsonl.gz');
  await truncate(first, Math.floor((await stat(first)).size / 20));
  for (const command of ['check', 'report']) {
    const { exitCode, stderr } = await onBareHost(join(path, '..'), [command, 'sweep']);
    assert.equal(exitCode, 2, command);
    assert.match(stderr, /000002\.jsonl\.gz, line \d+: /);
  }
});

test.run();
