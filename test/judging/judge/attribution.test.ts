import assert from 'node:assert/strict';
import { judged, judgeEvents } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/attribution');

const owners = (h: History) => judged(h).breaches.map(({ run }) => run);

const wentBack = (h: History, namespace: string) => h.running({ namespace }).update({ phase: 'Pending' });

test("a namespace's lease comes before a node's, and outlasts its run", () => {
  const h = new History();
  h.begin('other')
    .emit({ kind: 'lease', run: 'other', namespaces: ['theirs'] })
    .end('other');
  wentBack(h, 'theirs');
  wentBack(h, 'kube-system');
  assert.deepEqual(owners(h), ['other', 'main']);
});

test("a volume's lease comes before a node's", () => {
  const h = new History();
  const volume = h.volume();
  h.begin('other').emit({ kind: 'lease', run: 'other', volumes: [volume.name] });
  for (const node of [h.worker, h.worker2]) volume.attached(node);
  assert.deepEqual(owners(h), ['other']);
});

test('a node is free again when its run ends, and what nobody has leased goes to the cluster', () => {
  const h = new History();
  h.end().worker.crash('kubelet');
  const { results } = judgeEvents(h.wait(5).emit({ kind: 'close' }).events);
  assert.deepEqual(
    results.map(({ scenario, verdict }) => `${scenario} ${verdict}`),
    ['main passed', 'cluster violated'],
  );
});

test('the cluster has no result when there is nothing to say', () => {
  const h = new History();
  assert.deepEqual(
    judged(h).results.map(({ scenario }) => scenario),
    ['main'],
  );
});

test('a catch-all run takes what no lease covers', () => {
  const h = new History();
  h.end().begin('soak', { catchAll: true });
  wentBack(h, 'unleased');
  wentBack(h, 'ns');
  assert.deepEqual(owners(h), ['soak', 'main']);
});

test('a new cluster leaves open deadlines undecided, and inherits neither leases nor objects', () => {
  const h = new History();
  h.running().delete();
  h.end().cluster('v1.30.3').begin('next').end('next');
  wentBack(h, 'ns');
  const { results } = judgeEvents(h.wait(200).emit({ kind: 'close' }).events);
  assert.deepEqual(
    results.map(({ run, kubernetes, verdict, violations }) => [run, kubernetes, verdict, violations.length]),
    [
      ['main', 'v1.34.3', 'inconclusive', 0],
      ['next', 'v1.30.3', 'passed', 0],
      ['cluster-2', 'v1.30.3', 'violated', 1],
    ],
  );
});

test('runs on a release that could not be booted are about that release', () => {
  const h = new History();
  h.emit({ kind: 'no-cluster', kubernetes: 'v1.17.5', reason: 'cgroup v2' })
    .begin('old')
    .end('old', 'skipped', 'cgroup v2');
  const result = judged(h).results[1];
  assert.deepEqual([result?.kubernetes, result?.verdict], ['v1.17.5', 'skipped']);
});

test.run();
