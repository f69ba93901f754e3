import assert from 'node:assert/strict';
import { command } from '../../../../../harness/live/cluster/kind/host/command.ts';
import { suite } from '../../../../support/test.ts';
import { failureOf } from '../fake-host.ts';

const test = suite('running a command');

test('a failure shows the command and what it printed', async () => {
  const { message } = await failureOf(() => command('sh', ['-c', 'echo why >&2; exit 7']));
  assert.equal(message, "sh -c 'echo why >&2; exit 7' failed (exit 7):\nwhy");
});

test('a program that reads its input gets what was given, or nothing', async () => {
  assert.equal(await command('cat', [], { input: 'text' }), 'text');
  assert.equal(await command('cat', []), '');
});

test('a timeout ends the wait though a grandchild holds the pipes', async () => {
  const script = '(while echo more; do sleep 0.1; done) & wait';
  const { message } = await failureOf(() => command('sh', ['-c', script], { timeoutMs: 200 }));
  assert.ok(message.includes('did not end within 0.2 s'), message);
});

test.run();
