import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { access } from 'node:fs/promises';
import { join } from 'node:path';
import pRetry from 'p-retry';
import { command } from '../../../../harness/live/cluster/kind/host/command.ts';
import { writeTree } from '../../../../harness/live/cluster/kind/host/files.ts';
import { stopGroup } from '../../../../harness/live/cluster/kind/host/strays.ts';
import { knownAnswers } from '../../../../harness/live/cluster/kind/known-answers.ts';
import { createNetwork, engineShim, KNOWN_ANSWERS } from '../../../../harness/live/cluster/kind/network.ts';
import { suite } from '../../../support/test.ts';
import { fakeHost, recordOf } from './fake-host.ts';

const test = suite("a cluster's network");
const record = recordOf('kt-000a', { engine: 'docker' });

async function throughShim(folder: string, sealed: boolean, args: string[]) {
  await writeTree(folder, {
    "the engine's program": '#!/bin/sh\nprintf "%s\\n" "$@"\n',
    shim: engineShim(record, join(folder, "the engine's program"), '172.20.0.0/16', sealed),
  });
  return (await command(join(folder, 'shim'), args)).split('\n');
}

test("a node gets its own address and the others' names, and a resolver only with egress", async ({ folder }) => {
  const run = ['run', '--name', 'kt-000a-worker2', '--volume=/a b:/c', 'image'];
  const sealed = await throughShim(await folder(), true, run);
  assert.deepEqual(sealed.slice(-6), ['--dns=127.0.0.1', '--ip=172.20.0.4', ...run.slice(1)]);
  assert.ok(sealed.includes('--add-host=kt-000a-control-plane:172.20.0.2'));
  assert.ok(!(await throughShim(await folder(), false, run)).join().includes('--dns'));
});

test("other commands pass unchanged, but for an old kubeadm's add-ons", async ({ folder }) => {
  const exec = ['exec', 'two words', '--skip-phases=preflight'];
  assert.deepEqual(await throughShim(await folder(), true, [...exec, '--skip-phases=preflight,addon/kube-proxy']), [
    ...exec,
    '--skip-phases=preflight,addon/coredns,addon/kube-proxy',
  ]);
});

test("kind's questions about a node are answered without the engine, but only in their exact words", async ({
  folder,
}) => {
  const root = await folder();
  await writeTree(root, { [KNOWN_ANSWERS]: knownAnswers(record, '172.20.0.0/16', 'v1.34.3') });
  const role = ['inspect', '--format', '{{ index .Config.Labels "io.x-k8s.kind.role"}}'];
  const addresses = [
    'inspect',
    '-f',
    '{{range .NetworkSettings.Networks}}{{.IPAddress}},{{.GlobalIPv6Address}}{{end}}',
  ];
  assert.deepEqual(await throughShim(root, true, [...role, 'kt-000a-control-plane']), ['control-plane']);
  assert.deepEqual(await throughShim(root, true, [...addresses, 'kt-000a-worker2']), ['172.20.0.4,']);
  assert.deepEqual(await throughShim(root, true, [...role, 'kt-000a-worker3']), [...role, 'kt-000a-worker3']);
});

test('a stop waits for the engine to finish making a node', async ({ folder }) => {
  const root = await folder();
  const engine = `#!/bin/sh\ncd ${root}; echo >started; while [ ! -e signalled ]; do sleep 0.05; done; touch made\n`;
  await writeTree(root, { engine, shim: engineShim(record, join(root, 'engine'), '172.20.0.0/16', true) });
  const { pid } = spawn(join(root, 'shim'), ['run', '--name', 'kt-000a-worker'], { detached: true, stdio: 'ignore' });
  await pRetry(() => access(join(root, 'started')), { retries: 1000, factor: 1, minTimeout: 20 });
  const stopped = stopGroup(pid!);
  await writeTree(root, { signalled: '' });
  await stopped;
  await access(join(root, 'made'));
});

test('a subnet that another run took meanwhile is given up for the next', async (context) => {
  const docker = `case "$*" in
    *--subnet*) [ -e refused ] || { touch refused; echo Pool overlaps with other one >&2; exit 1; } ;;
    *inspect*) [ -e refused ] && echo '{"Subnet": "172.21.0.0/16"}' || echo '{"Subnet": "172.20.0.0/16"}' ;;
  esac`;
  await fakeHost(context, { docker });
  assert.equal(await createNetwork(record, true), '172.21.0.0/16');
});

test('Docker is asked for the subnet that it chose', async (context) => {
  const description = '[{"IPAM": {"Config": [{"Subnet": "fd00::/64"}, {"Subnet": "172.20.0.0/16"}]}}]';
  const host = await fakeHost(context, { docker: `echo '${description}'` });
  assert.equal(await createNetwork(record, true), '172.20.0.0/16');
  assert.match((await host.calls()).at(-1) ?? '', /network create .* --subnet=172.20.0.0\/16 kt-000a$/);
});

test.run();
