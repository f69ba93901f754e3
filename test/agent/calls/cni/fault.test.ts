import assert from 'node:assert/strict';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { CniFault } from '../../../../harness/agent/calls/cni/fault.ts';
import { suite } from '../../../support/test.ts';

const test = suite('CNI fault');
const pod = { namespace: 'ns', name: 'a' };
const CONFIG = '{"cniVersion":"0.3.1"}';
const PLUGIN = '#!/bin/sh\necho "$CNI_COMMAND" >> "$LOG"\ncat\nexit "$STATUS"\n';

async function setUp(root: string) {
  const [plugin, link, agent, log] = ['bin/ptp', 'ptp', 'agent.cjs', 'log'].map((name) => join(root, name));
  await mkdir(join(root, 'bin'));
  await writeFile(plugin!, PLUGIN, { mode: 0o755 });
  await symlink('bin/ptp', link!);
  await writeFile(log!, '');
  const contents = `require('../../../../harness/agent/calls/cni/plugin.ts').runCniPlugin()`;
  await build({ stdin: { contents, resolveDir: import.meta.dirname }, outfile: agent, bundle: true, platform: 'node' });
  return {
    start: () => new CniFault([plugin!, link!, join(root, 'absent')], [process.execPath, agent!, 'cni']),
    isReal: async () => (await readFile(plugin!, 'utf8')) === PLUGIN,
    reached: () => readFile(log!, 'utf8'),
    invoke: async (command: string, name: string, status = 0) => {
      const CNI_ARGS = `IgnoreUnknown=1;K8S_POD_NAMESPACE=ns;K8S_POD_NAME=${name}`;
      const env = { CNI_COMMAND: command, CNI_ARGS, LOG: log, STATUS: String(status) };
      const { exitCode, stdout } = await execa(link!, { input: CONFIG, env, reject: false });
      return [exitCode, stdout];
    },
  };
}

const faulted = (id: string) => [
  1,
  JSON.stringify({ cniVersion: '0.3.1', code: 100, msg: `kube-teardown fault ${id}` }),
];

test('an ADD fails after the plugin ran, and a DEL before', async ({ folder }) => {
  const { start, invoke, reached } = await setUp(await folder());
  const fault = start();
  fault.arm({ id: 'f1', command: 'ADD', pod });
  fault.arm({ id: 'f2', command: 'DEL', pod });
  assert.deepEqual(await invoke('ADD', 'a'), faulted('f1'));
  assert.deepEqual(await invoke('DEL', 'a'), faulted('f2'));
  assert.equal(await reached(), 'ADD\n');
});

test("other pods, other commands and the plugin's own failures pass through", async ({ folder }) => {
  const { start, invoke } = await setUp(await folder());
  start().arm({ id: 'f1', command: 'ADD', pod });
  assert.deepEqual(await invoke('ADD', 'ab'), [0, CONFIG]);
  assert.deepEqual(await invoke('DEL', 'a'), [0, CONFIG]);
  assert.deepEqual(await invoke('ADD', 'a', 7), [7, CONFIG]);
});

test('the plugin is back after the last rule, and after a restart', async ({ folder }) => {
  const { start, isReal } = await setUp(await folder());
  const fault = start();
  for (const id of ['f1', 'f2']) fault.arm({ id, command: 'ADD', pod });
  fault.disarm('f1');
  assert.equal(await isReal(), false);
  fault.disarm('f2');
  assert.equal(await isReal(), true);
  fault.arm({ id: 'f3', command: 'DEL', pod });
  assert.equal(await isReal(), false);
  start();
  assert.equal(await isReal(), true);
});

test('arming says so when there is no plugin', async ({ folder }) => {
  const fault = new CniFault([join(await folder(), 'ptp')], []);
  assert.throws(() => fault.arm({ id: 'f1', command: 'ADD', pod }), /no CNI plugin at .*ptp/);
});

test.run();
