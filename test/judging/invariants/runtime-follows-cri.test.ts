import assert from 'node:assert/strict';
import { pending, ready, reaped, runtimeSays } from '../../support/history-status.ts';
import { assertClause, assertInconclusive, breachesOf } from '../../support/history-verdicts.ts';
import { History } from '../../support/history.ts';
import { suite } from '../../support/test.ts';

const test = suite('runtime-follows-cri');
const ID = 'runtime-follows-cri';

const answer = (pod, method: string, name = 'main', details = {}) =>
  pod.call(method, { container: pod.idOf(name), effect: true, ...details });

/** Its sandbox has no process, unless the pod shares a PID namespace. */
function onCriO(h: History, sharesPids = false) {
  Object.assign(h.events[0]!, { runtime: 'cri-o://1.34.3' });
  const pod = h.pod();
  if (sharesPids) pod.sandbox();
  const container = { id: pod.idOf('main'), pod: pod.uid, name: 'main', sandbox: pod.idOf('sandbox'), pid: 42 };
  pod.node.report({ kind: 'container', ...container });
  h.wait(3);
  return pod;
}

test('what the runtime has stopped, removed or seen exit has no process', () => {
  const stopped = (pod) => answer(pod, 'StopContainer');
  const holds = [
    [3, 10, stopped],
    [1, 11, stopped],
    [3, 11, (pod) => stopped(pod).exit()],
    [3, 11, (pod) => answer(pod, 'StopContainer', 'main', { rule: 'fault-1' })],
    [3, 11, (pod) => answer(pod, 'StopContainer', 'main', { effect: false, code: 'Unknown' })],
    [3, 11, (pod) => answer(pod, 'StopPodSandbox', 'earlier')],
  ];
  const breaks = [
    stopped,
    (pod) => answer(pod, 'RemoveContainer'),
    (pod) => answer(pod.sandbox(false), 'StopPodSandbox', 'sandbox'),
    (pod) => answer(pod.exit(), 'RemovePodSandbox', 'sandbox'),
    (pod) => runtimeSays(pod, 255, 'Error'),
  ].map((act) => [3, 11, act]);
  assertClause(ID, 'still-running', { holds, breaks }, (h, [before, after, act]) => {
    const pod = h.pod().run();
    h.wait(before);
    act(pod);
    h.wait(after);
  });
});

test('CRI-O may leave processes in a shared PID namespace until the removal', () => {
  const holds = [[true, 'StopContainer', 'main']];
  const breaks = [
    [true, 'RemoveContainer', 'main'],
    [false, 'StopContainer', 'main'],
    [false, 'StopPodSandbox', 'sandbox'],
  ];
  assertClause(ID, 'still-running', { holds, breaks }, (h, [sharesPids, method, name]) => {
    answer(onCriO(h, sharesPids), method, name);
    h.wait(11);
  });
});

test('so it may if the agent came upon the sandbox after the container', () => {
  assertClause(ID, 'still-running', { holds: [true], breaks: [false] }, (h, sharesPids) => {
    const pod = onCriO(h);
    if (sharesPids) pod.sandbox();
    answer(pod, 'StopContainer');
    h.wait(11);
  });
});

function hang(pod, details, meanwhile: () => unknown) {
  const call = { kind: 'call', api: 'cri', id: 'hung', pod: pod.uid, container: pod.idOf('main'), ...details };
  pod.node.report({ ...call, stage: 'begin' });
  meanwhile();
  pod.node.report({ ...call, stage: 'end', code: 'Canceled' });
}

test('a stop or a removal is answered before the kubelet gives up', () => {
  const [stop, remove] = [{ method: 'StopContainer', timeout: 30 }, { method: 'RemovePodSandbox' }];
  const holds = [
    [stop, 147],
    [remove, 117],
    [{ ...remove, rule: 'fault-1' }, 120],
    [remove, 120, (h) => h.fault({ node: 'worker' })()],
    [remove, 120, (h) => h.worker.report({ kind: 'daemon', daemon: 'containerd', state: 'paused', pid: 102 })],
  ];
  const breaks = [
    [stop, 148],
    [remove, 118],
    [remove, 120, (h) => h.fault({ node: 'worker2' })()],
  ];
  assertClause(ID, 'unanswered', { holds, breaks }, (h, [details, seconds, disturb]) =>
    hang(h.running().exit(), details, () => (disturb?.(h), h.wait(seconds))),
  );
});

test("CRI-O may spend a sandbox's stop on the grace of what runs in it", () => {
  assertClause(ID, 'unanswered', { holds: [true], breaks: [false] }, (h, runs) => {
    const pod = onCriO(h);
    hang(runs ? pod : pod.exit(), { method: 'StopPodSandbox' }, () => h.wait(120));
  });
});

test('a stop may wait for a process that outlives SIGKILL', () => {
  assertClause(ID, 'unanswered', { holds: [92, 149], breaks: [30, 90] }, (h, diesAfter) => {
    const pod = h.running();
    hang(pod, { method: 'StopContainer', timeout: 30 }, () => {
      h.wait(diesAfter);
      pod.exit();
      h.wait(150 - diesAfter);
    });
  });
});

test('a call that a starved host held up is left undecided', () => {
  const h = new History();
  hang(h.pod(), { method: 'RemovePodSandbox' }, () => h.starve(120));
  assertInconclusive(h, /did not answer RemovePodSandbox/);
});

test('a repeat of a stop or a removal does not fail', () => {
  const holds = [
    ['RemoveContainer', { code: 'OK' }],
    ['RemoveContainer', { code: 'Unavailable' }],
    ['RemoveContainer', { rule: 'fault-1' }],
    ['RemoveContainer', { container: 'another' }],
    ['RemoveContainer', {}, (h) => h.worker.restart('containerd')],
    ['StopContainer', { code: 'NotFound' }],
    ['StopPodSandbox', { message: 'plugin type="ptp" failed (delete)' }],
    ['StopPodSandbox', { message: 'failed to destroy network for sandbox "a…: exit status 4' }],
    ['StopContainer', {}, (_h, pod) => answer(pod, 'RemoveContainer')],
    ['StopPodSandbox', {}, (h) => (h.worker.powerOff()(), h.wait(60))],
  ];
  const breaks = [
    ['RemoveContainer', { code: 'NotFound' }],
    ['StopContainer', {}],
    ['StopPodSandbox', {}],
  ];
  assertClause(ID, 'not-idempotent', { holds, breaks }, (h, [method, details, between]) => {
    const pod = answer(h.running().exit(), method);
    h.wait(1);
    between?.(h, pod);
    answer(pod, method, 'main', { effect: false, code: 'Unknown', ...details });
  });
});

test('an exit code does not change, although its reason may', () => {
  const holds = [
    [137, 'OOMKilled'],
    [128, 'StartError'],
    [255, 'Unknown', (h) => h.worker.powerOff()()],
  ];
  const breaks = [
    [0, 'Completed'],
    [255, 'Unknown', (h) => h.worker.restart('containerd')],
  ];
  assertClause(ID, 'exit-changed', { holds, breaks }, (h, [code, reason, between]) => {
    const pod = runtimeSays(ready(h).exit(), 137, 'Error');
    h.wait(5);
    between?.(h);
    runtimeSays(pod, code, reason);
  });
});

test('an exit code is not lost, unless the runtime or its node went down at the time', () => {
  const holds = [
    [255, 'Error', (pod) => pod.exit()],
    [255, 'Unknown', (pod) => pod.exit().node.restart('containerd')],
    [255, 'Unknown', (pod) => (pod.node.powerOff()(), pod.exit())],
  ];
  const breaks = [
    [255, 'Unknown', (pod) => pod.exit()],
    [-1, 'Error', (pod) => pod.exit()],
    [255, 'Unknown', (pod, h) => (pod.node.restart('containerd'), h.wait(3), pod.exit())],
  ];
  assertClause(ID, 'exit-lost', { holds, breaks }, (h, [code, reason, end]) => {
    const pod = ready(h);
    end(pod, h.wait(5));
    runtimeSays(pod, code, reason);
  });
});

test('a code that a starved conmon writes down late is left undecided, and has not changed', () => {
  const h = new History();
  const pod = ready(h);
  h.wait(5);
  pod.exit();
  h.starve(5);
  runtimeSays(runtimeSays(pod, -1, 'Error'), 0, 'Completed');
  assertInconclusive(h, /lost the exit code/);
});

test("an exit code is the one that the container's parent got", () => {
  const restart = (pod) => (pod.node.restart('containerd'), pod);
  const holds = [
    [0, 'Completed', (pod) => pod.exit()],
    [128, 'StartError', (pod) => pod.exit()],
    [255, 'Unknown', (pod) => restart(pod.exit())],
    [255, 'Error', (pod) => restart(pod.exit())],
    [255, 'Error', (_pod, h) => restart(pending(h, { name: 'brief' }))],
    [1, 'Error', (pod) => (pod.node.powerOff()(), pod.exit())],
  ];
  const breaks = [
    [255, 'Error', (pod) => pod.exit()],
    [255, 'Error', (_pod, h) => pending(h, { name: 'brief' })],
    [255, 'Error', (pod, h) => (pod.exit(), h.wait(3), restart(pod))],
    [1, 'Error', (pod) => restart(pod.exit())],
  ];
  assertClause(ID, 'exit-untrue', { holds, breaks }, (h, [code, reason, end]) => {
    const pod = runtimeSays(end(ready(h), h), code, reason);
    h.wait(1);
    reaped(pod, 0);
  });
});

test('a code that has changed is not untrue as well', () => {
  assertClause(ID, 'exit-changed', { holds: [0], breaks: [1] }, (h, code) => {
    reaped(runtimeSays(reaped(runtimeSays(ready(h).exit(), 0), 0), code), 0);
  });
});

test('a 255 that a starved conmon contradicts is left undecided', () => {
  const h = new History();
  const pod = ready(h).exit();
  h.starve(5);
  reaped(runtimeSays(pod, 255, 'Error'), 0);
  assertInconclusive(h, /although its process exited with 0/);
});

test("an end is dated within 30 s of the container's run, unless a stop or a restart may have dated it afresh", () => {
  // It runs for 5 s, and the runtime answers 40 s later.
  const holds = [
    [undefined],
    [10],
    [75],
    [0, (pod) => answer(pod, 'StopContainer')],
    [0, (pod) => pod.node.restart('containerd')],
  ];
  const breaks = [[9], [76], [-60, (pod) => answer(pod, 'StopContainer')]];
  assertClause(ID, 'end-misdated', { holds, breaks }, (h, [age, between]) => {
    const pod = ready(h).exit();
    between?.(pod);
    h.wait(40);
    runtimeSays(pod, 0, 'Completed', age && age * 1000);
  });
});

test("a panic in the runtime's journal is found, although no daemon exits", () => {
  const holds = [
    ['panic: nil map', 'kubelet'],
    ['level=error msg="exec failed: panic: nil map"', 'containerd'],
  ];
  const breaks = [
    ['panic: nil map', 'containerd'],
    ['fatal error: concurrent map writes', 'containerd'],
  ];
  assertClause(ID, 'panicked', { holds, breaks }, (h, [line, unit]) => h.worker.log(line, unit));
});

test("a conmon outlasts its container by no more than 30 s, whatever the pod's others do", () => {
  assertClause('nothing-outlives-pod', 'shim', { holds: [30], breaks: [31] }, (h, seconds) => {
    const pod = onCriO(h).start('other').exit();
    pod.node.report({ kind: 'holding', what: 'shim', id: pod.idOf('main'), pod: pod.uid });
    h.wait(seconds);
  });
});

test('a sandbox with no process is not stopped for no cause either', () => {
  assertClause('stop-has-a-cause', 'no-cause', { holds: ['earlier'], breaks: ['sandbox'] }, (h, name) => {
    Object.assign(h.events[0]!, { runtime: 'cri-o://1.34.3' });
    const pod = ready(h);
    const second = { id: 'second', pod: pod.uid, name: 'main', sandbox: pod.idOf('sandbox'), pid: 43 };
    pod.sandbox(false).exit();
    h.events.splice(0, Infinity, ...h.events.filter((each) => !('id' in each) || each.id !== pod.idOf('sandbox')));
    pod.node.report({ kind: 'container', ...second });
    h.wait(5);
    answer(pod, 'StopPodSandbox', name);
    h.wait(15);
  });
});

for (const [what, clause] of [
  ['firewall-rule', 'firewall-rule'],
  ['container-cgroup', 'earlier-run'],
] as const) {
  test(`a ${what} that is left goes within 150 s`, () => {
    assertClause('nothing-outlives-pod', clause, { holds: [150], breaks: [151] }, (h, seconds) => {
      h.running().holds(what);
      h.wait(seconds);
    });
  });
}

test("a firewall rule's finding gives its chain, and its port if it has one", () => {
  const h = new History();
  const { node, uid } = h.running();
  for (const place of ['CNI-1', 'CNI-DN-1:8080'])
    node.report({ kind: 'holding', what: 'firewall-rule', id: `${uid}/${place}`, pod: uid });
  h.wait(151);
  assert.match(
    breachesOf(h).find(({ clause }) => clause === 'firewall-rule')!.violation.message,
    /had a firewall rule in CNI-1, a firewall rule in CNI-DN-1 for port 8080$/,
  );
});

test.run();
