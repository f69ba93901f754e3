import assert from 'node:assert/strict';
import { existsSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname } from 'node:path';
import { execa } from 'execa';
import { UsageError } from '../../../../harness/errors.ts';
import { injectAsked } from '../../../../harness/live/modes/watch/asked-fault.ts';
import { Marks } from '../../../../harness/live/modes/watch/marks.ts';
import { ask, serve } from '../../../../harness/live/modes/watch/socket.ts';
import { suite } from '../../../support/test.ts';
import { mockCluster } from '../../scenario/mock-cluster.ts';

const test = suite('asking a watch');
const FOR_GOOD = 1e12;
const isUsage = (message: RegExp) => (error: unknown) => error instanceof UsageError && message.test(error.message);

async function watching(defer: (cleanUp: () => unknown) => void) {
  const cluster = mockCluster(defer);
  const { observed, emit } = cluster;
  const begin = { kind: 'begin' as const, run: 'watch-1', scenario: 'watch', attempt: 1, again: [], catchAll: true };
  emit(begin);
  const marks = new Marks(begin, observed.recording);
  observed.recorder.listen((event) => marks.take(event));
  const { env, close } = await serve(['echo', "it's"], (request, say, signal) =>
    request.verb === 'mark'
      ? marks.begin(request.name)
      : injectAsked(observed, request, { run: marks.run, say, signal }),
  );
  defer(close);
  const said: string[] = [];
  const path = env.KUBE_TEARDOWN_SOCKET;
  const fault = (name: string, node?: string, ms = 0) =>
    ask(path, { verb: 'fault', name, node, ms }, (line) => said.push(line));
  const mark = (name: string) => ask(path, { verb: 'mark', name }, () => {});
  const until = (condition: () => boolean) => cluster.script().until('it', condition, Infinity);
  return { ...cluster, env, close, marks, said, fault, mark, until, judge: observed.recorder.judge };
}

test('its folder is private, holds a launcher, and goes with the watch', async ({ defer }) => {
  const { env, close, mark } = await watching(defer);
  assert.equal(statSync(dirname(env.KUBE_TEARDOWN_SOCKET)).mode & 0o777, 0o700);
  assert.equal((await execa(env.KUBE_TEARDOWN, ['a b'])).stdout, "it's a b");
  await close();
  assert.equal(existsSync(env.KUBE_TEARDOWN), false);
  await assert.rejects(mark('late'), isUsage(/only inside .* watch, and none answers/));
  await assert.rejects(
    ask(undefined, { verb: 'mark', name: 'a' }, () => {}),
    isUsage(/mark works only inside/),
  );
});

test('each mark is a result: skipped if idle, and a new attempt if its name was used', async ({ defer }) => {
  const { mark, fault, marks, judge, said, effects } = await watching(defer);
  await mark('one');
  await mark('one');
  await fault('partition', 'worker2', 3000);
  await mark('two');
  marks.end('the command failed');
  assert.deepEqual(said, ['landed: partition on worker2', 'healed: partition on worker2']);
  assert.equal(effects.size, 0);
  assert.deepEqual(
    judge
      .results()
      .slice(1)
      .map(({ scenario, attempt, verdict }) => `${scenario} ${attempt} ${verdict}`),
    ['watch/one 1 skipped', 'watch/one 2 passed', 'watch/two 1 inconclusive'],
  );
});

test('bad names are usage errors, and nothing is injected', async ({ defer }) => {
  const { mark, fault, faultEvents } = await watching(defer);
  await mark('x'.repeat(200));
  for (const name of [' ', 'a\nb', 'x'.repeat(201)]) await assert.rejects(mark(name), isUsage(/one line/));
  await assert.rejects(fault('partiton'), isUsage(/nearest are partition/));
  await assert.rejects(fault('partition', 'nowhere'), isUsage(/no node "nowhere".*worker2/));
  await assert.rejects(fault('kill-sandbox'), isUsage(/needs more than a node/));
  assert.deepEqual(faultEvents(), []);
});

test('a fault is healed when its asker dies, and when the command ends', async ({ defer }) => {
  const { env, fault, close, effects, until, said } = await watching(defer);
  const asker = connect(env.KUBE_TEARDOWN_SOCKET);
  asker.write(`${JSON.stringify({ verb: 'fault', name: 'stop-kubelet', ms: FOR_GOOD })}\n`);
  await until(() => effects.size > 0);
  asker.destroy();
  await until(() => effects.size === 0);

  const refused = assert.rejects(fault('partition', undefined, FOR_GOOD), /the watched command has ended/);
  await until(() => said.length > 0);
  await close();
  assert.equal(effects.size, 0);
  await refused;
});

test('a fault that does not land leaves the result without proof', async ({ defer }) => {
  const { fault, quirks, judge } = await watching(defer);
  quirks.ignores = true;
  await assert.rejects(fault('partition'), /did not land/);
  assert.match(judge.soFar('watch-1')!.reason, /never saw: the fault partition on worker/);
});

test.run();
