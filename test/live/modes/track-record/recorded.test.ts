// Real histories of each bug's red and green release, judged again by today's checker. They also pin history format 1.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { judgeHistory } from '../../../../harness/judging/judge/check.ts';
import { claimsOf } from '../../../../harness/live/modes/track-record/claims.ts';
import { outcomeOf } from '../../../../harness/live/modes/track-record/outcome.ts';
import { KNOWN_ISSUES } from '../../../../suites/known-issues.ts';
import { suite } from '../../../support/test.ts';

const test = suite('recorded histories');
const judged = new Map();

const FIXTURES = fileURLToPath(new URL('../../../fixtures/track-record', import.meta.url));

const judge = async (release, knownIssues) => {
  const names = readdirSync(FIXTURES).filter((name) => name.split('-')[0] === `v${release}`);
  const judges = await Promise.all(names.map((name) => judgeHistory(join(FIXTURES, name), knownIssues)));
  return judges.flatMap((each) => each.results());
};

function resultsOn(release) {
  if (!judged.has(release)) judged.set(release, judge(release, KNOWN_ISSUES));
  return judged.get(release);
}

for (const claim of claimsOf(KNOWN_ISSUES)) {
  const { issue, scenario, release, colour } = claim;
  test(`${scenario} ${colour === 'red' ? 'shows' : 'lacks'} ${issue.mechanism} on ${release}`, async () => {
    const { status, problem } = outcomeOf(claim, await resultsOn(release));
    assert.equal(status, 'holds', problem);
  });
}

test('nothing in them goes unexplained, whether or not it belongs to a scenario', async () => {
  for (const release of new Set(claimsOf(KNOWN_ISSUES).map((claim) => claim.release))) {
    const unexplained = (await resultsOn(release)).filter(
      ({ verdict }) => verdict === 'violated' || verdict === 'inconclusive',
    );
    assert.deepEqual(unexplained, []);
  }
});

test('a bug that is not listed is a violation, and still has its mechanism', async () => {
  const results = await judge('1.34.3', []);
  const { verdict, violations } = results.find(({ scenario }) => scenario === 'volumes/busy-mount-kubelet-restart');
  assert.equal(verdict, 'violated');
  assert.equal(
    violations.find(({ invariant }) => invariant === 'rwo-single-mount').mechanism,
    'kubelet-restart-before-unstage',
  );
});

test('the ledger tells two live writers from a leftover mount', async () => {
  const doubleMount = async (release, id) =>
    (await resultsOn(release))
      .find(({ scenario }) => scenario === id)
      .violations.find(({ invariant }) => invariant === 'rwo-single-mount').message;
  assert.ok((await doubleMount('1.34.3', 'volumes/busy-mount-kubelet-restart')).includes('a leftover mount'));
  assert.ok((await doubleMount('1.34.3', 'volumes/force-delete-node-down')).includes('two live writers'));
  assert.match(
    await doubleMount('1.25.3', 'volumes/deleted-while-kubelet-stopped'),
    /two live writers.*only inside the container/,
  );
});

test.run();
