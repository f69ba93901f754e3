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

test("a namespace's own finding goes to its lease, and a finding names its objects or else its node", () => {
  const h = new History();
  h.begin('other')
    .emit({ kind: 'lease', run: 'other', namespaces: ['theirs'] })
    .end('other');
  h.worker.crash('kubelet');
  const { breaches } = judged(h.namespace({ name: 'theirs', terminating: true }).wait(87));
  assert.deepEqual(
    breaches.map(({ run, violation }) => [run, ...violation.objects]),
    [
      ['main', 'node/worker'],
      ['other', 'namespace/theirs'],
    ],
  );
});

test('a catch-all run keeps a new cluster only if it has not ended, or is resumed', () => {
  const ownerAfter = (act) => {
    const h = new History().begin('soak', { catchAll: true });
    act(h);
    h.pod({ phase: 'Failed' }).update({ phase: 'Succeeded' });
    return owners(h)[0];
  };
  const moved = (h) => h.end('soak').cluster('v1.34.3');
  assert.equal(
    ownerAfter((h) => h.cluster('v1.34.3')),
    'soak',
  );
  assert.equal(ownerAfter(moved), 'cluster-2');
  assert.equal(
    ownerAfter((h) => moved(h).emit({ kind: 'resume', run: 'soak' })),
    'soak',
  );
  assert.equal(
    ownerAfter((h) => moved(h).emit({ kind: 'resume', run: 'main' })),
    'cluster-2',
  );
});

test("a release that cannot be booted also ends the last cluster's objects, and has its own flags", () => {
  const h = new History();
  h.running().delete();
  h.emit({ kind: 'no-cluster', kubernetes: 'v1.17.5', reason: 'old', flags: ['--k8s', '1.17'] })
    .begin('old')
    .end('old');
  h.emit({ kind: 'no-cluster', kubernetes: 'v1.16.0', reason: 'old' }).begin('older').end('older');
  assert.deepEqual(
    judged(h.wait(20)).results.map(({ verdict, again }) => [verdict, again]),
    [
      ['inconclusive', 'kube-teardown run main --k8s v1.34.3'],
      ['passed', 'kube-teardown run old --k8s 1.17'],
      ['passed', 'kube-teardown run older'],
    ],
  );
});

test('a lease for a run that never began changes nothing', () => {
  const h = new History().emit({ kind: 'lease', run: 'unknown', namespaces: ['ns'] });
  wentBack(h, 'ns');
  assert.deepEqual(owners(h), ['main']);
});

test.run();
