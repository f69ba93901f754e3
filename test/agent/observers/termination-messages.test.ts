import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { parseBundle } from '../../../harness/agent/observers/bundle.ts';
import { observeTerminationMessages } from '../../../harness/agent/observers/termination-messages.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { shortId } from '../../../harness/history/short-id.ts';
import { suite } from '../../support/test.ts';

const test = suite('termination messages');
const ID = 'b1'.repeat(32);
const POD = '0123456789abcdef0123456789abcdef';
const EXIT = { kind: 'exit', pod: POD, container: shortId(ID), exitCode: 3 } as const;

function exitWith(source: string) {
  const spec = { linux: { cgroupsPath: `/kubepods/pod${POD}/${ID}` }, mounts: [{ destination: '/last', source }] };
  const messages = observeTerminationMessages();
  messages.noteBundle(ID, parseBundle(JSON.stringify(spec), containerd)!);
  return messages.addTo(EXIT);
}

test("an exit says only that the container's own file has something in it", async ({ folder }) => {
  const root = await folder();
  const [own, others] = [`${root}/pods/${POD}/containers/main`, `${root}/pods/other/containers/main`];
  for (const each of [own, others]) {
    mkdirSync(each, { recursive: true });
    writeFileSync(`${each}/0000000a`, 'secret');
  }
  writeFileSync(`${own}/0000000b`, '');
  symlinkSync('0000000a', `${own}/0000000c`);
  assert.deepEqual(exitWith(`${own}/0000000a`), { ...EXIT, wroteMessage: true });
  for (const file of [`${own}/0000000b`, `${own}/0000000c`, `${own}/0000000d`, `${others}/0000000a`])
    assert.deepEqual(exitWith(file), EXIT);
});

test('nothing is said of a container whose bundle was not seen', () => {
  assert.deepEqual(observeTerminationMessages().addTo(EXIT), EXIT);
});

test.run();
