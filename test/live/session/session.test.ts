import assert from 'node:assert/strict';
import { readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UsageError } from '../../../harness/errors.ts';
import { judgeHistory } from '../../../harness/judging/judge/check.ts';
import { CUT_SHORT } from '../../../harness/judging/judge/judge.ts';
import { historyFolder } from '../../../harness/live/observe/recorder.ts';
import { inSession } from '../../../harness/live/session/session.ts';
import { suite } from '../../support/test.ts';

const test = suite('a session');

const optionsFor = (out: string) => ({
  out,
  progress: { stop() {} },
  interruption: { signal: new AbortController().signal, exitCode: () => 0, release() {} },
  keep: false,
  strict: false,
  knownIssues: [],
});

test('the history on disk opens before any work is done, and is no pass', async ({ folder }) => {
  const out = await folder();
  let verdicts;
  await inSession(optionsFor(out), async () => {
    verdicts = (await judgeHistory(historyFolder(out), [])).results().map(({ verdict, reason }) => [verdict, reason]);
  });
  assert.deepEqual(verdicts, [['inconclusive', CUT_SHORT]]);
});

test('of two that start at once in one folder, one is refused', async ({ folder }) => {
  const options = optionsFor(await folder());
  const outcomes = await Promise.allSettled([1, 2].map(() => inSession(options, async () => {})));
  const refusals = outcomes.filter((outcome) => outcome.status === 'rejected');
  assert.equal(refusals.length, 1);
  assert.ok(refusals[0]!.reason instanceof UsageError);
});

test("a folder with somebody's kubeconfig in it is refused, and left as it was", async ({ folder }) => {
  const out = await folder();
  await writeFile(join(out, 'kubeconfig'), '');
  await assert.rejects(
    inSession(optionsFor(out), async () => {}),
    /has a file named kubeconfig/,
  );
  assert.deepEqual(await readdir(out), ['kubeconfig']);
});

test.run();
