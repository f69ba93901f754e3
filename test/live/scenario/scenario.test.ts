import assert from 'node:assert/strict';
import { readdir } from 'node:fs/promises';
import { KNOWN_ISSUES } from '../../../suites/known-issues.ts';
import { scenario } from '../../../harness/index.ts';
import { affects, knownIssueSchema } from '../../../harness/judging/judge/known-issue.ts';
import { MECHANISMS } from '../../../harness/judging/mechanisms/all.ts';
import { builtInScenarios } from '../../../harness/live/scenario/built-in.ts';
import { claimsOf } from '../../../harness/live/modes/track-record/claims.ts';
import { suite } from '../../support/test.ts';

const test = suite('scenarios and known issues');

test('a bad definition has all its problems named at once', () => {
  const bad = { id: 'No Topic', title: 'A title', workers: 2, disturbs: 3, minimumKubernetes: 1.3 };
  assert.throws(() => scenario(bad), /id must be.*disturbs must be.*got 3.*minimumKubernetes must be.*run must be/);
});

test("each scenario's id is the path of its file", async () => {
  const files = (await readdir(new URL('../../../suites', import.meta.url), { recursive: true })).filter(
    (file) => file.includes('/') && !file.startsWith('known-issues/'),
  );
  const ids = (await builtInScenarios()).map(({ id }) => `${id}.ts`);
  assert.deepEqual(ids.sort(), files.sort());
});

test('every mechanism has a known issue, and every known issue a mechanism that can break its invariants', () => {
  for (const { id } of MECHANISMS)
    assert.ok(
      KNOWN_ISSUES.some(({ mechanism }) => mechanism === id),
      id,
    );
  for (const issue of KNOWN_ISSUES) {
    knownIssueSchema.parse(issue);
    const { shownBy, leadsTo = [] } = MECHANISMS.find(({ id }) => id === issue.mechanism);
    for (const invariant of issue.invariants)
      assert.ok([...shownBy, ...leadsTo].includes(invariant), `${issue.mechanism}: ${invariant}`);
  }
});

test("a proof's scenario exists, its red release is affected and its green one is not", async () => {
  const ids = (await builtInScenarios()).map(({ id }) => id);
  for (const { issue, scenario: id, release, colour } of claimsOf(KNOWN_ISSUES)) {
    assert.ok(ids.includes(id), id);
    // The runtime that a release's nodes have is in its recorded history, which is judged again.
    assert.equal(
      affects(issue, release),
      colour === 'red' || issue.runtime !== undefined,
      `${issue.mechanism} on ${release}`,
    );
  }
});

test.run();
