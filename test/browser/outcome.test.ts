import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Event } from '../../harness/history/events.ts';
import { VERDICTS } from '../../harness/judging/judge/results.ts';
import {
  doubleMount,
  doubleMountHistory,
  HOSTILE,
  hostileResult,
  proving,
  result,
  violation,
} from '../judging/report/samples.ts';
import { assertLegible, browserSuite, textOf, textsOf } from './chromium.ts';

const browse = browserSuite('the outcome and the results');

const passed = result({ scenario: 'a/first', title: 'The first holds', run: 'r2' });
const doubtful = result({ scenario: 'y/doubt', run: 'r3', verdict: 'inconclusive', reason: 'never saw: a stop' });
const broken = result({
  scenario: 'z/last',
  run: 'r4',
  verdict: 'violated',
  reason: 'a pod stayed',
  violations: [
    violation({
      class: 'violated',
      mechanism: undefined,
      blame: { side: 'driver', driver: 'ours.example' },
      objects: ['pod/ns/straggler'],
    }),
  ],
});

browse(
  'the outcome is the exit code, and what needs attention comes first, with its reason',
  async ({ page, show }) => {
    await show([passed, doubleMount]);
    assert.equal(await textOf(page, '.headline'), 'Passed, with known issues exit code 0');
    assert.match(await textOf(page, '.verdicts .known'), /^1 known .* listed for this release.* exit 0$/);
    await show([passed, doubleMount], [], { strict: true });
    assert.equal(await textOf(page, '.headline'), 'Failed exit code 1, with --strict');
    assert.match(await textOf(page, '.verdicts .known'), /exit 1$/);

    await show([passed, doubleMount, doubtful, broken]);
    assert.deepEqual(
      await textsOf(page, '.why'),
      [broken, doubtful, doubleMount].map(({ reason }) => reason).concat('The first holds'),
    );
    const shown = () => textsOf(page, '.result:visible h3');
    await page.keyboard.press('/');
    await page.keyboard.type('STRAGGLER z/');
    assert.deepEqual(await shown(), ['z/last']);
    await page.locator('.verdicts .passed').press('Enter');
    assert.deepEqual([await shown(), await textOf(page, '.search output')], [[], '0 of 4 results']);
    await page.getByLabel('Search the results').clear();
    assert.deepEqual(await shown(), ['a/first']);
    await page.locator('.verdicts .passed').click();
    assert.equal((await shown()).length, 4);
    await assertLegible(page, 'h1, .count, .verdicts small, summary .badge, .why');
  },
);

browse(
  'a link names its result whatever else is on the page, and an old link still works',
  async ({ page, show, visit }) => {
    const older = { ...passed, kubernetes: 'v1.33.4' };
    const opened = () => page.locator('.result[open]').getAttribute('id');
    const first = await show([passed, older, doubleMount]);
    await page.locator('.result summary', { hasText: 'v1.33.4' }).click();
    const { hash } = new URL(page.url());
    assert.equal(hash, '#a/first@v1.33.4');

    const second = await show([broken, doubtful, passed, { ...older, verdict: 'inconclusive' }, doubleMount]);
    await visit(first, '#result-1');
    assert.equal(await opened(), 'volumes/busy-mount-kubelet-restart@v1.34.3');
    assert.ok(page.url().endsWith('#volumes/busy-mount-kubelet-restart@v1.34.3'));
    await visit(second, hash);
    assert.equal(await opened(), 'a/first@v1.33.4');

    assert.deepEqual((await textsOf(page, '.comparison tbody tr')).slice(0, 2), [
      'z/last not run violated',
      'a/first inconclusive passed',
    ]);
    await page.locator('.comparison a.violated').press('Enter');
    await page.locator('[id^="z/last"][open] > summary:focus').waitFor();
    assert.match(await textOf(page, '[id^="z/last"]'), /driver at fault .* At fault the driver ours\.example broke/);
    await assertLegible(page, '.comparison .badge');
  },
);

browse('a pass says what it promised, witnessed, judged and left out', async ({ page, show }) => {
  const witnesses = [1, 2].map(() => ({ what: 'the pod runs', seen: true }));
  await show([{ ...proving, title: 'A pod goes', witnesses }]);
  assert.equal(await textOf(page, '.promise'), 'A pod goes');
  assert.equal(await textOf(page, '.witnesses'), '✓ seen the pod runs 2 times');
  const rows = await textsOf(page, '.checked tbody tr');
  assert.deepEqual(
    [rows.length, rows[0]],
    [2, '✓ held rwo-single-mount A ReadWriteOnce volume is mounted on at most one node. 1'],
  );
  assert.match(await textOf(page, '.body .proof'), /Not checked .* the ledger Excused .* pod\/ns\/a, 1 s late/);
  assert.match(await textOf(page, 'header .proof'), /^judged 1 pod and 1 volume; /i);
  await assertLegible(page, '.checked td, .checked span, .witnesses span');

  await show([{ ...proving, verdict: 'inconclusive' }]);
  assert.doesNotMatch(await textOf(page, '.checked'), /held/);
  await show([{ ...proving, verdict: 'known', violations: [violation()] }]);
  assert.match((await textsOf(page, '.checked tbody tr'))[0]!, /^✗ broken rwo-single-mount/);
});

const hostileEvents: Event[] = [
  { t: 5000, kind: 'log', node: 'kt-3f9a-worker', unit: 'kubelet', line: HOSTILE },
  { t: 5000, kind: 'fault', id: 'f9', run: 'r1', node: HOSTILE, name: HOSTILE, stage: 'landed', detail: HOSTILE },
];

browse('text from the cluster stays text, in the page and in junit.xml', async ({ page, show }) => {
  const folder = await show(VERDICTS.map(hostileResult), doubleMountHistory(hostileEvents));
  assert.equal(await page.locator('img, a[href^="javascript"]').count(), 0);
  assert.equal(await page.locator('script').count(), 1);
  assert.equal(await page.locator('.bar', { hasText: '<img src=x' }).count(), 2);
  const xml = JSON.stringify(await readFile(join(folder, 'junit.xml'), 'utf8'));
  const count = (selector: string) =>
    page.evaluate(`new DOMParser().parseFromString(${xml}, 'text/xml').querySelectorAll('${selector}').length`);
  assert.deepEqual([await count('testcase'), await count('parsererror, img')], [VERDICTS.length, 0]);
});

browse('a result that is compressed for size opens whole, and its text stays text', async ({ page, show }) => {
  const long = { ...doubtful, again: 'long '.repeat(1_300_000) };
  const folder = await show([long, doubleMount], doubleMountHistory(hostileEvents));
  assert.ok((await readFile(join(folder, 'report.html'))).length < 200_000);
  assert.equal(await page.locator('.bar').count(), 0);
  await page.locator('summary .known').click();
  await page.locator('.bar', { hasText: 'pid 812 holds' }).click();
  assert.match(await textOf(page, '.readout'), /^\+7\.300s to \+26\.000s/);
  assert.deepEqual(
    [await page.locator('.bar', { hasText: '<img src=x' }).count(), await page.locator('img').count()],
    [1, 0],
  );
});

browse.run();
