import assert from 'node:assert/strict';
import { answerReporter } from '../../../../harness/agent/calls/cri/answers.ts';
import { EMPTY, field } from '../../../../harness/agent/calls/grpc/protobuf.ts';
import { commandDigest } from '../../../../harness/history/command-digest.ts';
import { suite } from '../../../support/test.ts';
import { startProxied, unary } from '../support/runtime.ts';

const test = suite("the runtime's answers");

test('an exit is recorded as the runtime gave it, and again only if that changes', async (context) => {
  const statuses = [
    { state: 1 },
    ...['Error', 'Error', 'OOMKilled'].map((reason) => ({ state: 2, exit_code: 137, reason })),
  ];
  const { agent, kubelet, createPod } = await startProxied(context, {
    ContainerStatus: unary(() => ({ status: statuses.shift() })),
  });
  await createPod('a');
  const action = { do: 'rewrite', field: [1, 7], value: 0 };
  await agent.arm({ id: 'f1', methods: ['ContainerStatus'], when: 'after', action });
  while (statuses.length > 0) await kubelet.call('ContainerStatus', { container_id: 'c-a' });
  assert.deepEqual(
    agent.events
      .filter(({ kind }) => kind === 'exit')
      .map((each) => [each.pod, each.container, each.exitCode, each.reason]),
    [
      ['u-a', 'c-a', 137, 'Error'],
      ['u-a', 'c-a', 137, 'OOMKilled'],
    ],
  );
});

test('an exit says how long ago the runtime dates it, and a new date alone is no news', () => {
  const ages = [];
  const take = answerReporter((event) => ages.push(Math.floor(event.ageMs / 60_000)));
  for (const ago of [120_000, 0]) {
    const response = field(1, Buffer.concat([field(3, 2), field(6, (Date.now() - ago) * 1e6)]));
    take({ method: 'ContainerStatus', request: EMPTY, response, subject: { pod: { uid: 'u' }, container: 'c' } });
  }
  assert.deepEqual(ages, [2]);
});

test("a probe's outcome is recorded when it changes and every five seconds, and a hook's never", () => {
  const events = [];
  let now = 0;
  const take = answerReporter(
    (event) => events.push([now, event.command, event.passed]),
    () => now,
  );
  const exec = (at, exitCode, timeout = 1) => {
    now = at;
    const request = Buffer.concat([field(2, 'cat'), field(2, '/ready'), field(3, timeout)]);
    const subject = { pod: { uid: 'u' }, container: 'c' };
    take({ method: 'ExecSync', request, response: exitCode ? field(3, exitCode) : EMPTY, subject });
  };
  exec(0, 0);
  exec(4999, 0);
  exec(5000, 0);
  exec(5001, 1);
  exec(5002, 0, 0);
  const command = commandDigest(['cat', '/ready']);
  assert.deepEqual(events, [
    [0, command, true],
    [5000, command, true],
    [5001, command, false],
  ]);
});

test.run();
