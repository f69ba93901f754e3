import assert from 'node:assert/strict';
import { runProgram } from '../../harness/agent/run.ts';
import { suite } from '../support/test.ts';

const test = suite('running a program in a node');

test('a failure is a result', async () => {
  const failed = await runProgram({ argv: ['sh', '-c', 'cat; echo no >&2; exit 3'], input: 'in' });
  assert.deepEqual(failed, { exitCode: 3, stdout: 'in', stderr: 'no\n' });
  assert.equal((await runProgram({ argv: ['/no/such/program'] })).exitCode, 127);
  assert.equal((await runProgram({ argv: ['sh', '-c', 'kill -9 $$'] })).exitCode, 137);
});

test('a program that overruns is ended', async () => {
  const { exitCode, stderr } = await runProgram({ argv: ['sleep', '600'], timeoutMs: 20 });
  assert.deepEqual([exitCode, stderr], [124, 'sleep was still running after 20 ms']);
});

test('a process left holding the pipes does not hold the answer', async ({ defer }) => {
  const { exitCode, stdout } = await runProgram({ argv: ['sh', '-c', 'sleep 600 & echo $!'] });
  assert.match(stdout, /^\d+\n$/);
  defer(() => process.kill(Number(stdout)));
  assert.equal(exitCode, 0);
});

test.run();
