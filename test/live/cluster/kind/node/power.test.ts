import assert from 'node:assert/strict';
import { execa } from 'execa';
import { LOGIND_SCRIPT } from '../../../../../harness/live/cluster/kind/node/power.ts';
import { suite } from '../../../../support/test.ts';

const test = suite("a node's logind");

test('it is not started outside its sandbox', async () => {
  const harmless = LOGIND_SCRIPT.replace(/^exec .*/m, 'echo started');
  assert.doesNotMatch(harmless, /systemd-logind/);
  const { exitCode, stdout, stderr } = await execa('sh', ['-c', harmless], { reject: false });
  assert.deepEqual([exitCode, stdout], [1, '']);
  assert.match(stderr, /^logind is not started, as it would (see \/|have too many capabilities)/);
});

test.run();
