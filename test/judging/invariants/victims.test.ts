import {
  configure,
  container,
  declare,
  evict,
  evictAhead,
  failProbe,
  preemptForResize,
  probe,
  running,
} from '../../support/history-endings.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite("the kubelet's evictions and preemptions");
const [CAUSE, DUE] = ['stop-has-a-cause', 'ending-comes-when-due'] as const;
const cores = (cpu) => ({ requests: { cpu }, leastRequests: { cpu } });

test('an excess that only the disk shows has longer if the kubelet measures it seldom', () => {
  const cases = {
    holds: [
      ['logs-and-hosts', 40],
      ['all', 160],
    ],
    breaks: [
      ['logs-and-hosts', 50],
      ['all', 170],
    ],
  };
  assertClause(DUE, 'undercounted', cases, (h, [onDisk, seconds]) => {
    const excess = { node: 'worker', pod: running(h).uid, usedBytes: 9, limitBytes: 5, onDisk };
    h.repeat({ seconds, every: 10 }, () => h.emit({ kind: 'over-limit', ...excess }));
  });
});

test('a threshold that stays met evicts, and so does a minimum reclaim that the kubelet has set out on', () => {
  const cases = {
    holds: [
      { seconds: 40 },
      { available: 99 },
      { seconds: 90, recoversAt: 4 },
      { waitSeconds: 10 },
      { options: { priority: 2e9 } },
      { act: (h) => evict(running(h)) },
      { act: (h) => evict(running(h)).stop(), seconds: 70 },
      { available: 150 },
      { available: 198, says: true },
      { available: 150, says: true, others: ['imagefs.available'] },
    ],
    breaks: [
      {},
      { waitSeconds: 10, seconds: 60 },
      { act: (h) => evict(running(h)).stop(), seconds: 80 },
      { available: 150, says: true },
    ],
  };
  assertClause(DUE, 'pressure-unrelieved', cases, (h, given) => {
    const { seconds = 50, available = 50, waitSeconds = 0, others = [], options, act, says, recoversAt } = given;
    const signal = 'nodefs.available';
    configure(h, { thresholds: [signal, ...others].map((each) => ({ signal: each, value: '100', waitSeconds })) });
    const { pid } = h.events.findLast(({ kind }) => kind === 'kubelet');
    running(h, { name: 'next', ...options });
    act?.(h);
    const look = { kind: 'pressure', node: 'worker', pid, signal, waitSeconds, threshold: 100, goal: 200 };
    let looks = 0;
    h.repeat({ seconds, every: 10 }, () => {
      h.emit({ ...look, available: looks++ === recoversAt ? 200 : available });
      const message = 'Attempting to reclaim ephemeral-storage';
      if (says) h.emit({ kind: 'warning', object: 'node/worker', reason: 'EvictionThresholdMet', message });
    });
  });
});

test('a victim is out of turn only if no usage could put it first', () => {
  const [lower, asks] = [{ priority: -1 }, { requests: { memory: 1 } }];
  const cases = {
    holds: [
      {},
      { other: { ...lower, ...asks } },
      { other: lower, seconds: 29 },
      { other: lower, resource: 'ephemeral-storage' },
      { other: asks, runs: false },
      { other: lower, runs: false, seconds: 4 },
      { other: { priority: 2e9 }, runs: false },
      { resource: 'pids' },
    ],
    breaks: [
      { other: lower },
      { other: { ...lower, ...asks }, runs: false, seconds: 6 },
      { runs: false },
      { other: { ...lower, ...asks }, resource: 'pids' },
    ],
  };
  assertClause(CAUSE, 'evicted-out-of-turn', cases, evictAhead);
});

/** On a node of four cores. */
function preempt(h, { victim = cores(3), critical = cores(2), other = cores(0.5), before, refusal }) {
  h.worker.update({ allocatable: { cpu: 4, pods: 110 } });
  const pod = running(h, victim);
  running(h, { name: 'other', ...other });
  before?.(h, pod);
  h.wait(6);
  const waiting = h.pod({ name: 'critical', priority: 2e9, containers: [container()], ...critical });
  h.emit({ kind: 'warning', object: 'pod/ns/app', uid: pod.uid, reason: 'Preempting', message: '' });
  pod.stop();
  if (refusal) waiting.update({ started: true, phase: 'Failed', reason: refusal });
  else waiting.update({ started: true }).run();
  h.wait(7);
}

test('a preemption is for a critical pod, which may be static or admitted anew', () => {
  const critical = { priority: 1 };
  const holds = [
    {},
    { critical, before: (h) => declare(h, 'a') },
    { critical, before: (h) => h.worker.restart('kubelet') },
  ];
  assertClause(CAUSE, 'preempted-for-nobody', { holds, breaks: [{ critical }] }, preempt);
  assertClause(CAUSE, 'preempted-for-resize', { holds: [1], breaks: [2] }, preemptForResize);
});

test('a victim that was already stopping is preempted when the kubelet says so', () => {
  const stopping = (cause) => ({
    victim: { ...cores(3), grace: 120, containers: [container({ probes: { liveness: probe() } })] },
    before: (h, pod) => (h.wait(60), cause(pod).signal(), h.wait(20)),
  });
  const holds = [stopping((pod) => pod.delete()), stopping(failProbe)];
  const breaks = holds.map((each) => ({ ...each, critical: { priority: 1 } }));
  assertClause(CAUSE, 'preempted-for-nobody', { holds, breaks }, preempt);
});

test('a critical victim has a lower priority', () => {
  const victim = { ...cores(3), priority: 2e9 };
  const cases = { holds: [{}, { victim, critical: { priority: 2e9 + 1 } }], breaks: [{ victim }] };
  assertClause(CAUSE, 'preempted-by-no-better', cases, preempt);
});

test('a victim holds something of which the node is short', () => {
  const small = cores(0.25);
  const cases = {
    holds: [{}, { critical: { ...small, requestsOthers: true } }, { critical: { requests: small.requests } }],
    breaks: [{ critical: small }, { victim: {}, other: cores(3) }],
  };
  assertClause(CAUSE, 'preempted-needlessly', cases, preempt);
});

test('the victims free enough', () => {
  const cases = { holds: [{ other: cores(2) }, { other: { requests: { cpu: 3 } } }], breaks: [{ other: cores(2.1) }] };
  assertClause(CAUSE, 'preempted-in-vain', cases, preempt);
});

test('no pod is preempted for one that does not suit the node', () => {
  const cases = { holds: [{ refusal: 'UnexpectedAdmissionError' }], breaks: [{ refusal: 'PodOSNotSupported' }] };
  assertClause(CAUSE, 'preempted-in-vain', cases, preempt);
});

test.run();
