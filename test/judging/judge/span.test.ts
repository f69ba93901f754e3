import assert from 'node:assert/strict';
import { spelledDuration } from '../../../harness/judging/judge/span.ts';
import { judged } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('judge/span');

const MINUTE = 60_000;

const soak = (from = 0) => new History({ begin: { catchAll: true, plan: { command: ['soak'], from } } });

test('a soak counts its lifecycles and faults, and the time for which its harness was there', () => {
  const h = soak();
  h.pod().delete().remove();
  h.pod({ name: 'missed' });
  h.emit({ kind: 'listed', of: 'pod', uids: [] });
  h.fault({})();
  h.fault({ name: 'restore' });
  h.begin('other').end('other');
  for (const silence of [9000, 10_000]) {
    h.t += silence;
    h.wait(1);
  }
  assert.deepEqual(judged(h).main.soak, {
    observedSeconds: 11,
    clusterAgeSeconds: 0,
    clusters: 1,
    resumes: 0,
    lifecycles: 1,
    faults: 1,
  });
});

test('it counts nothing between its end and its resumption, and has the age of its latest cluster', () => {
  const h = soak().end('main', 'failed', 'killed').wait(5);
  h.fault({});
  h.cluster('v1.34.3').events.at(-1).createdAt = '2025-12-31T23:59:00Z';
  const { soak: summary, verdict } = judged(h.emit({ kind: 'resume', run: 'main' }).wait(3)).main;
  assert.deepEqual(summary, {
    observedSeconds: 4,
    clusterAgeSeconds: 69,
    clusters: 2,
    resumes: 1,
    lifecycles: 0,
    faults: 0,
  });
  assert.equal(verdict, 'passed');
});

test('a run with no plan is no soak', () => assert.equal(judged(new History()).main.soak, undefined));

test("a finding is replayed from eight minutes before it to one after, in whole minutes and within the run's plan", () => {
  const again = (seconds) => {
    const h = soak(60 * MINUTE).wait(seconds);
    h.running().update({ phase: 'Pending' });
    return judged(h).main.violations[0].again;
  };
  assert.equal(again(30), 'kube-teardown soak --from 1h --duration 2m --k8s v1.34.3');
  assert.equal(again(620), 'kube-teardown soak --from 1h2m --duration 10m --k8s v1.34.3');
});

test('a duration is spelled as the command line takes it', () => {
  assert.deepEqual([0, 1500, 90 * MINUTE, 1501 * MINUTE + 1000].map(spelledDuration), [
    '0s',
    '1.5s',
    '1h30m',
    '1d1h1m1s',
  ]);
});

test.run();
