import { configure, container, hardEvicted, running } from '../../support/history-endings.ts';
import { assertClause } from '../../support/history-verdicts.ts';
import { suite } from '../../support/test.ts';

const test = suite('ended-stays-ended');
const ID = 'ended-stays-ended';

test('nothing starts once the grace has passed', () => {
  assertClause(ID, 'after-grace', { holds: [9], breaks: [10] }, (h, seconds) => {
    const pod = h.pod({ grace: 5 }).sandbox().delete();
    h.wait(seconds);
    pod.start();
  });
  assertClause(ID, 'after-grace', { holds: [34], breaks: [35] }, (h, seconds) => {
    const pod = hardEvicted(h).stop();
    h.wait(seconds);
    pod.start();
  });
});

test('an ephemeral container never runs again', () => {
  assertClause(ID, 'restarted', { holds: ['other'], breaks: ['debug'] }, (h, name) => {
    const pod = running(h).start('debug').exit('debug');
    h.wait(5).worker.report({ kind: 'container', id: 'again', pod: pod.uid, name, pid: 43 });
  });
});

test('a kubelet that was cut off has not heard of the deletion', () => {
  assertClause(ID, 'after-grace', { holds: [true], breaks: [false] }, (h, partitions) => {
    h.fault({ node: 'worker', partitions });
    const pod = h.pod({ grace: 5 }).sandbox().delete();
    h.wait(20);
    pod.start();
  });
});

test('nothing starts for a finished pod', () => {
  assertClause(ID, 'after-end', { holds: [4], breaks: [5] }, (h, seconds) => {
    const pod = running(h).exit().showFinished();
    h.wait(seconds);
    pod.start();
  });
});

test('only a sidecar starts again once the pod is being stopped', () => {
  const containers = [container({ name: 'proxy', role: 'sidecar' }), container()];
  assertClause(ID, 'while-terminating', { holds: ['proxy'], breaks: ['main'] }, (h, name) => {
    const pod = running(h, { containers }).delete().stop();
    h.wait(5);
    pod.start(name);
  });
});

test('a container runs again only as its policy and its rules allow', () => {
  const rule = (exitCodes, except) => ({ restartRules: true, restartsOn: [{ exitCodes, except }] });
  const cases = {
    holds: [
      ['Always', 0],
      ['OnFailure', 1],
      ['Never', 1, { restartPolicy: 'OnFailure' }],
      ['Never', 1, { restartRules: true }],
      ['Never', 42, rule([42])],
      ['Never', 1, rule([42], true)],
      ['OnFailure', 0, rule([0])],
      ['OnFailure', 1, rule([42])],
    ],
    breaks: [
      ['OnFailure', 0],
      ['Never', 1],
      ['Never', 1, rule([42])],
      ['Never', 42, rule([42], true)],
      ['Always', 0, { role: 'init' }],
    ],
  };
  assertClause(ID, 'restarted', cases, (h, [restartPolicy, exitCode, more]) => {
    const pod = running(h, { restartPolicy, containers: [container(more)] });
    pod.exit().show({ state: 'terminated', exitCode });
    pod.show({ state: 'running', id: 'second', exitCode: undefined });
  });
});

test('a container that exits 0 when it is stopped has not succeeded', () => {
  assertClause(ID, 'restarted', { holds: [true], breaks: [false] }, (h, isStopped) => {
    const pod = running(h, { restartPolicy: 'OnFailure' });
    (isStopped ? pod.signal() : pod).exit().show({ state: 'terminated', exitCode: 0 });
    pod.show({ state: 'running', id: 'second', exitCode: undefined });
  });
});

test('init containers run again in a new sandbox, and any container after a change of image', () => {
  const newSandbox = (pod) => pod.node.report({ kind: 'container', id: 'new', pod: pod.uid, pid: 2 });
  const cases = { holds: [newSandbox, (pod) => pod.show({ revision: 'b' })], breaks: [() => {}] };
  assertClause(ID, 'restarted', cases, (h, act) => {
    const pod = running(h, { containers: [container({ role: 'init' })] });
    act(pod.exit().show({ state: 'terminated', exitCode: 0 }));
    pod.node.report({ kind: 'container', id: 'second', name: 'main', pod: pod.uid, pid: 3 });
  });
});

test('each restart but the first waits out a back-off, which some changes begin anew', () => {
  const cases = {
    holds: [
      { waits: [0, 9, 19, 39] },
      { waits: [0, 0, 20, 40] },
      { ranFor: 600 },
      { config: {} },
      { act: (pod) => pod.call('RunPodSandbox') },
      { act: (pod, id) => pod.signal({ container: id }) },
      { act: (pod) => pod.update({ generation: pod.record.generation + 1 }) },
    ],
    breaks: [{}, { waits: [0, 10, 18, 38] }],
  };
  assertClause(
    ID,
    'back-off-cut',
    cases,
    (h, { waits = [0, 0, 0, 0], ranFor = 1, config = { usualBackOff: true }, act }) => {
      configure(h, config);
      const pod = running(h, { generation: 1 });
      let startedAt = 1000;
      for (const [index, wait] of waits.entries()) {
        const lastState = { id: pod.record.containers[0].id, exitCode: 1, finishedAt: startedAt + ranFor };
        act?.(pod, lastState.id);
        startedAt = lastState.finishedAt + wait;
        pod.show({ id: `run-${index}`, startedAt, lastState });
      }
    },
  );
});

test.run();
