import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { mock } from 'node:test';
import { scenario } from '../../../../harness/index.ts';
import { Pods } from '../../../../harness/live/scenario/workloads/pods.ts';
import { packageRoot } from '../../../../harness/package.ts';
import { onBareHost } from '../../../cli/bare-host.ts';
import { suite } from '../../../support/test.ts';

const test = suite('a misspelt field');

test('of a scenario is warned of once, and the run goes on', async ({ folder }) => {
  const cwd = await folder();
  const text = `import { scenario } from '${join(packageRoot, 'dist/harness/index.js')}';
export default scenario({ id: 'a/b', title: 't', workers: 1, disturb: 0, async run() {} });`;
  await writeFile(join(cwd, 'ours.mjs'), text);
  const { stdout, stderr } = await onBareHost(cwd, ['run', 'ours.mjs']);
  assert.equal(stderr, 'warning: Scenario a/b: unknown field "disturb"; the nearest is disturbs');
  assert.match(stdout, /No container engine/);
});

test('is named beside the field that is then missing', () => {
  const misspelt = { id: 'a/b', title: 't', worker: 1, run() {} };
  assert.throws(() => scenario(misspelt as never), /workers must be .* "worker"; the nearest is workers/);
});

test('of options is warned of once, however often they are used', async ({ defer }) => {
  const printed = mock.method(console, 'error', () => {});
  defer(() => printed.mock.restore());
  const pods = new Pods({} as never);
  // With no namespace, it gets no further than its options.
  for (const _ of [1, 2]) await assert.rejects(pods.create({ behavior: 'stubborn', grace: 1 } as never), TypeError);
  assert.deepEqual(
    printed.mock.calls.map((call) => call.arguments[0]),
    [`warning: a pod's options: unknown field "behavior"; the nearest is behaviour`],
  );
});

test.run();
