import { declare, deleteMirror, keepMirror, running, staticPod } from '../../support/history-endings.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('static-pod-follows-manifest');
const ID = 'static-pod-follows-manifest';

test('a manifest that the kubelet took in is run once the old pod has ended', () => {
  const cases = {
    holds: [{ seconds: 60 }, { seconds: 90, isRun: true }, { seconds: 90, logs: ['REMOVE'] }],
    breaks: [{ seconds: 61 }],
  };
  assertClause(ID, 'not-replaced', cases, (h, { seconds, isRun, logs = ['REMOVE', 'ADD'] }) => {
    const old = staticPod(h);
    declare(h, 'second');
    for (const change of logs) h.worker.log(`"SyncLoop ${change}" source="file" pods=["ns/web-worker"]`);
    old.stop().remove();
    if (isRun) staticPod(h, 'second');
    h.wait(seconds);
  });
});

test('the mirror of a removed static pod goes', () => {
  assertClause(ID, 'mirror-left', { holds: [80], breaks: [81] }, (h, seconds) => {
    const pod = staticPod(h);
    declare(h, 'first', true);
    pod.stop();
    h.wait(seconds);
  });
});

test('a new instance waits for the old one, and a new kubelet has time to find that', () => {
  const cases = {
    holds: [{ stops: true }, { restarts: true }],
    breaks: [{}, { restarts: true, seconds: 8 }],
  };
  assertClause('single-pod-instance', 'static', cases, (h, { stops, restarts, seconds = 0 }) => {
    const old = staticPod(h);
    declare(h, 'second');
    if (stops) old.stop();
    if (restarts) h.worker.restart('kubelet');
    staticPod(h, 'second');
    h.wait(seconds);
  });
});

test("an edited static pod's mirror may show its successor's status", () => {
  assertClause('status-tells-truth', 'phase-went-back', { holds: ['second'], breaks: ['first'] }, (h, revision) => {
    const pod = staticPod(h);
    declare(h, revision);
    pod.update({ phase: 'Pending' });
  });
});

test('a container has one live run', () => {
  assertClause('single-pod-instance', 'container', { holds: [true], breaks: [false] }, (h, exits) => {
    const pod = running(h);
    if (exits) pod.exit();
    pod.node.report({ kind: 'container', id: 'second', name: 'main', pod: pod.uid, pid: 3 });
    h.wait(3);
  });
});

test('a deleted mirror is made again while its manifest stands', () => {
  assertClause(ID, 'mirror-missing', { holds: [{ seconds: 59 }, { isRemoved: true }], breaks: [{}] }, deleteMirror);
});

test('a mirror goes once the kubelet has acted on an edit that stands', () => {
  const holds = [{ seconds: 80 }, { stops: false }, { revisions: ['second', 'first'] }];
  assertClause(ID, 'mirror-outdated', { holds, breaks: [{}, { uid: 'hash' }] }, keepMirror);
  assertClause(ID, 'mirror-outdated', { holds: [28], breaks: [29] }, (h, seconds) => {
    keepMirror(h, { seconds: 0 });
    h.worker.report({ kind: 'container', id: 'second', name: 'main', pod: 'fixed-uid', pid: 3 });
    h.wait(seconds);
  });
});

test.run();
