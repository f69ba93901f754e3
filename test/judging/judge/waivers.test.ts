import assert from 'node:assert/strict';
import { RESULTS_FORMAT, type Results } from '../../../harness/judging/judge/results.ts';
import type { Waiver } from '../../../harness/judging/judge/waiver.ts';
import { exitCodeOf } from '../../../harness/judging/report/exit-code.ts';
import { jobSummary } from '../../../harness/judging/report/github.ts';
import { resultBody } from '../../../harness/judging/report/html/result-body.ts';
import { junitXml } from '../../../harness/judging/report/junit.ts';
import { mergeResults } from '../../../harness/judging/report/merge.ts';
import { formatResult, formatSummary } from '../../../harness/judging/report/terminal.ts';
import { toLabels, toNamespaceRecord } from '../../../harness/live/observe/api/records.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/waivers');
const WAIVER: Waiver = { waive: 'status-tells-truth', reason: 'our webhook rewrites it' };

function wentBack(h = new History(), name = 'app') {
  h.namespace(toNamespaceRecord({ metadata: { uid: 'uid-ns', name: 'ns', labels: { team: 'db' } } }));
  const labels = toLabels({ labels: { app: name } });
  h.pod({ name, labels, finalizers: ['example.com/hold'], volume: h.folder(name) })
    .update({ phase: 'Running' })
    .update({ phase: 'Pending' });
  return h;
}

const classesOf = (h: History, waiver: Waiver) =>
  judged(h, [waiver])
    .main.violations.filter(({ invariant }) => invariant === waiver.waive)
    .map((violation) => violation.class);

test('each field narrows a waiver', () => {
  const pairs: [Partial<Waiver>, Partial<Waiver>][] = [
    [{ clause: judged(wentBack()).main.violations[0]!.clause! }, { clause: 'another' }],
    [{ namespace: 'ns' }, { namespace: 'n' }],
    [{ namespace: 'n*' }, { namespace: 'x*' }],
    [{ labels: { app: 'app', team: 'db' } }, { labels: { app: 'app', team: 'web' } }],
    [{ finalizer: 'example.com/hold' }, { finalizer: 'example.com/other' }],
    [{ driver: 'example.com' }, { driver: 'example' }],
  ];
  for (const [hit, miss] of pairs) {
    assert.deepEqual(classesOf(wentBack(), { ...WAIVER, ...hit }), ['waived'], JSON.stringify(hit));
    assert.deepEqual(classesOf(wentBack(), { ...WAIVER, ...miss }), ['violated'], JSON.stringify(miss));
  }
  assert.equal(judged(wentBack(), [{ ...WAIVER, waive: 'volume-moves' }]).main.verdict, 'violated');
});

test("a waived finding does not hide another pod's", () => {
  const h = wentBack(wentBack(), 'other');
  assert.deepEqual(classesOf(h, { ...WAIVER, labels: { app: 'app' } }), ['waived', 'violated']);
});

test('a namespace is matched by the finalizers that its contents have left', () => {
  const message = 'Some content in the namespace has finalizers remaining: example.com/backup in 1 resource instances';
  const conditions = [{ type: 'NamespaceFinalizersRemaining', message }];
  const h = new History().namespace({ terminating: true, conditions }).wait(300);
  const waiver: Waiver = { waive: 'namespace-leaves-terminating', reason: 'slow' };
  assert.deepEqual(classesOf(h, { ...waiver, finalizer: 'example.com/backup' }), ['waived']);
  assert.deepEqual(classesOf(h, { ...waiver, finalizer: 'example.com/back' }), ['violated']);
});

test('it counts as known, is shown everywhere, and fails --strict; an unused one is listed', () => {
  const h = new History();
  h.running().update({ phase: 'Pending' });
  const { main, results, judge } = judged(h, [WAIVER, { waive: 'volume-moves', reason: 'stale', place: 'a.yaml:4' }]);
  const all: Results = { format: RESULTS_FORMAT, tool: '0', results, unusedWaivers: judge.waivers.unused() };
  assert.equal(main.verdict, 'known');
  assert.deepEqual([exitCodeOf(results, { strict: false }), exitCodeOf(results, { strict: true })], [0, 1]);
  const page = resultBody(main, undefined, 'whole');
  for (const text of [
    formatResult(main),
    jobSummary(all),
    junitXml(all, { strict: false }),
    page.text.replaceAll('</dt><dd>', ': '),
  ])
    assert.match(text, /waived: +our webhook rewrites it/i);
  assert.deepEqual(all.unusedWaivers, ['a.yaml:4: volume-moves: stale']);
  for (const text of [formatSummary(results, { unusedWaivers: all.unusedWaivers }), jobSummary(all)])
    assert.match(text, /Waivers that matched nothing[^]*stale/);
  assert.deepEqual(mergeResults([all, all], '0').unusedWaivers, all.unusedWaivers);
  assert.deepEqual(mergeResults([all, { ...all, unusedWaivers: [] }], '0').unusedWaivers, []);
});

test('a history keeps 200 labels of an object', () => {
  const labels = Object.fromEntries(Array.from({ length: 201 }, (_, index) => [`key-${index}`, 'value']));
  assert.equal(Object.keys(toLabels({ labels })!).length, 200);
});

test.run();
