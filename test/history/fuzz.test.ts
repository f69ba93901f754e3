// FUZZ_RUNS and FUZZ_SEED give a longer search, over every recorded release.
import assert from 'node:assert/strict';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { UsageError } from '../../harness/errors.ts';
import { openHistory } from '../../harness/history/reader.ts';
import { segmentName } from '../../harness/history/segments.ts';
import { judgeHistory } from '../../harness/judging/judge/check.ts';
import type { Results } from '../../harness/judging/judge/results.ts';
import { packageRoot } from '../../harness/package.ts';
import { exitCodeOf } from '../../harness/judging/report/exit-code.ts';
import { writeReports } from '../../harness/judging/report/files.ts';
import { mergeResults } from '../../harness/judging/report/merge.ts';
import { readResults } from '../../harness/input/read-results.ts';
import { formatResult, formatSummary } from '../../harness/judging/report/terminal.ts';
import { KNOWN_ISSUES } from '../../suites/known-issues.ts';
import { resultsOf } from '../judging/report/samples.ts';
import { suite } from '../support/test.ts';
import { mutated, mutations } from './mutations.ts';
import { load } from './synthetic.ts';

const { FUZZ_RUNS, FUZZ_SEED = 20260101 } = process.env;
const SEARCH = { seed: Number(FUZZ_SEED), numRuns: Number(FUZZ_RUNS ?? 20) };
const FIXTURES = join(packageRoot, 'test', 'fixtures');
const releases = FUZZ_RUNS ? await readdir(join(FIXTURES, 'track-record')) : ['v1.17.5', 'v1.31.4'];
const histories = [
  ...releases.map((release) => `track-record/${release}`),
  ...(FUZZ_RUNS ? ['soak-format-1/history'] : []),
];

const test = suite('mutated real input', { timeoutMs: SEARCH.numRuns * 5000 });

for (const name of histories) {
  const original = join(FIXTURES, name);

  test(`the history ${name} is refused, or is judged and drawn`, async ({ folder }) => {
    const [history, out] = [await folder(), await folder()];
    const [{ header }, events] = [await openHistory(original), await load(original)];
    let drawn = 0;
    const property = fc.asyncProperty(mutations, async (changes) => {
      const lines = [header, ...mutated(events, changes)].map((line) => `${JSON.stringify(line)}\n`);
      await writeFile(join(history, segmentName(1)), gzipSync(lines.join(''), { level: 1 }));
      const judge = await judgeHistory(history, KNOWN_ISSUES).catch(refusal);
      if (!judge) return;
      await render(resultsOf(...judge.results()), history, out);
      drawn += 1;
    });
    await fc.assert(property, SEARCH);
    assert.ok(drawn > 0);
  });

  test(`the results of ${name} are refused, or are drawn`, async ({ folder }) => {
    const [saved, out] = [await folder(), await folder()];
    const results = (await judgeHistory(original, KNOWN_ISSUES)).results();
    let drawn = 0;
    const property = fc.asyncProperty(mutations, async (changes) => {
      await writeFile(
        join(saved, 'results.json'),
        JSON.stringify({ ...resultsOf(), results: mutated(results, changes.slice(0, 4)) }),
      );
      const read = await readResults(saved).catch(refusal);
      if (!read) return;
      await render(mergeResults([read, resultsOf(...results)], read.tool), original, out);
      drawn += 1;
    });
    await fc.assert(property, SEARCH);
    assert.ok(drawn > 0);
  });
}

test('a passing history that is cut at any byte never passes', async ({ folder }) => {
  const [original, history] = [join(FIXTURES, 'track-record/v1.18.2'), await folder()];
  const exitCode = async (path: string) => {
    const judge = await judgeHistory(path, KNOWN_ISSUES).catch(refusal);
    return judge ? exitCodeOf(judge.results(), { strict: false }) : 2;
  };
  assert.equal(await exitCode(original), 0);
  const data = await readFile(join(original, segmentName(1)));
  // Cutting only the closing blocks and the checksum loses no event.
  const property = fc.asyncProperty(fc.nat(data.length - 20), async (length) => {
    await writeFile(join(history, segmentName(1)), data.subarray(0, length));
    return (await exitCode(history)) !== 0;
  });
  await fc.assert(property, { ...SEARCH, numRuns: 3 * SEARCH.numRuns });
});

test.run();

function refusal(error: unknown): undefined {
  if (!(error instanceof UsageError)) throw error;
  assert.doesNotMatch(error.message, /(?!\n)\p{Cc}/u);
  return undefined;
}

async function render(results: Results, history: string, out: string): Promise<void> {
  await writeReports(out, results, { strict: false, histories: [history] });
  const printed = [...results.results.map((result) => formatResult(result)), formatSummary(results.results)].join('\n');
  assert.ok(!printed.includes('\u001b[2J'), printed);
  assert.ok(!(await readFile(join(out, 'report.html'), 'utf8')).includes('<img src=x'));
}
