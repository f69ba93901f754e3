import assert from 'node:assert/strict';
import { join } from 'node:path';
import { savedProvider } from '../../harness/cli/resume.ts';
import { UsageError } from '../../harness/errors.ts';
import { fakeHost, quiet } from '../live/cluster/kind/fake-host.ts';
import { suite } from '../support/test.ts';

const test = suite('a resume');

test('needs its kind configuration only to boot another cluster', async (context) => {
  const { home } = await fakeHost(context);
  const kindConfig = join(home, 'gone.yaml');
  const provider = savedProvider({ target: { choices: { kindConfig }, flags: ['--kind-config', kindConfig] } });
  assert.deepEqual(await provider.takeOver([], quiet), []);
  await assert.rejects(
    provider.start({ ...quiet, workers: 2 }),
    (error) => error instanceof UsageError && error.message.startsWith(`Cannot read ${kindConfig}`),
  );
});

test.run();
