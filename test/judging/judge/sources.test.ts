// Takes one source at a time out of real histories.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import fc from 'fast-check';
import { openHistory } from '../../../harness/history/reader.ts';
import { KNOWN_ISSUES } from '../../../suites/known-issues.ts';
import { judgeEvents } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/sources');

const FIXTURES = fileURLToPath(new URL('../../fixtures/', import.meta.url));
const DEFAULT_RUN = 'default-run-format-1/history';
const RECORDED = readdirSync(`${FIXTURES}track-record`).map((name) => `track-record/${name}`);
const SOURCES = [
  'pod',
  'namespace',
  'node',
  'volume',
  'attachment',
  'listed',
  'warning',
  'tick',
  'power',
  'disk',
  'audit',
  'mount',
  'container',
  'holding',
  'daemon',
  'census',
  'log',
  'busy',
  'ledger',
  'call',
  'usage',
];

const verdictsOf = (events) =>
  new Map(judgeEvents(events, [...KNOWN_ISSUES]).results.map(({ run, verdict }) => [run, verdict]));
const loaded = new Map();

async function load(name) {
  if (loaded.has(name)) return loaded.get(name);
  const events = [];
  for await (const batch of (await openHistory(FIXTURES + name)).batches()) events.push(...batch);
  return loaded.set(name, { events, verdicts: verdictsOf(events) }).get(name);
}

async function assertNoFalseVerdict(name, isKept) {
  const { events, verdicts } = await load(name);
  const after = verdictsOf(events.filter(isKept));
  for (const [run, verdict] of after) {
    const before = verdicts.get(run) ?? 'passed';
    if (before === 'passed') assert.notEqual(verdict, 'violated', run);
    else assert.notEqual(verdict, 'passed', run);
  }
  return [...after.values()];
}

const tally = (verdicts) =>
  ['passed', 'known'].map((wanted) => [...verdicts.values()].filter((each) => each === wanted).length);

test('a default run that format 1 was released with keeps its verdicts', async () => {
  assert.deepEqual(tally((await load(DEFAULT_RUN)).verdicts), [30, 8]);
});

test('it keeps them if its disks are not loop devices, and the harness never named them', async () => {
  const { events } = await load(DEFAULT_RUN);
  const renumbered = JSON.parse(JSON.stringify(events).replaceAll('"7:', '"259:'));
  assert.deepEqual(tally(verdictsOf(renumbered.filter(({ kind }) => kind !== 'disk'))), [30, 8]);
});

for (const source of ['container', 'mount', 'tick', 'audit']) {
  test(`without its ${source} events it is inconclusive, and nothing is violated`, async () => {
    const verdicts = await assertNoFalseVerdict(DEFAULT_RUN, ({ kind }) => kind !== source);
    assert.ok(verdicts.includes('inconclusive') && !verdicts.includes('violated'));
  });
}

test('taking any one source out never turns a finding into a pass, nor a pass into a violation', async () => {
  const property = fc.asyncProperty(
    fc.constantFrom(DEFAULT_RUN, ...RECORDED),
    fc.constantFrom(...SOURCES),
    async (name, source) => {
      await assertNoFalseVerdict(name, ({ kind }) => kind !== source);
    },
  );
  await fc.assert(property, { seed: 20260101, numRuns: Number(process.env.FUZZ_RUNS ?? 40), endOnFailure: true });
});

test("nor does taking out all that one node's agent said", async () => {
  const { nodes } = (await load(DEFAULT_RUN)).events.find(({ kind }) => kind === 'cluster');
  for (const { name } of nodes.slice(0, 3))
    await assertNoFalseVerdict(DEFAULT_RUN, ({ seq, node }) => !seq || node !== name);
});

test.run();
