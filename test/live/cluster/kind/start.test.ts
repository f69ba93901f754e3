// The official path, as far as it goes without a registry: a loopback server has kind, and the engine is a script.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ensureKind } from '../../../../harness/live/cluster/kind/host/kind.ts';
import { planCluster } from '../../../../harness/live/cluster/kind/plan.ts';
import { listRecords, saveRecord } from '../../../../harness/live/cluster/kind/host/record.ts';
import { officialImage } from '../../../../harness/live/cluster/kind/host/releases.ts';
import { startCluster } from '../../../../harness/live/cluster/kind/start.ts';
import { UsageError } from '../../../../harness/errors.ts';
import { suite } from '../../../support/test.ts';
import { failureOf, fakeHost, quiet, recordOf } from './fake-host.ts';

const test = suite('starting from official images');
type Context = Parameters<typeof fakeHost>[0];

const DOCKER = `case "$*" in
  "image inspect"*kindest*) [ -e pulled ] ;;
  "image inspect"*) exit 1 ;;
  pull*kindest*) touch pulled ;;
  run*not-a-node*) ;;
  run*other-runtime*) echo v1.34.3 kubelet.service docker.service ;;
  run*) echo v1.34.3 containerd.service ;;
  save*) touch "$3" ;;
  "network inspect"*) echo '{"Subnet": "172.20.0.0/16"}' ;;
  "network ls --quiet"*) echo our-network ;;
  ps*) echo our-node ;;
  *tail*/etcd/1.log) printf '2026-01-01T00:00:00Z stderr F %s\\n' 'flag provided but not defined: -no' Usage: ;;
  *journalctl*) printf 'F0101 00:00:00.0 1 server.go:1] no such gate\\ngoroutine 1 [running]:\\n' ;;
esac`;

async function serve({ defer }: Context, kind: string, checksummed = kind) {
  const checksum = `${createHash('sha256').update(checksummed).digest('hex')}  kind-linux\n`;
  const server = createServer(({ url }, response) => response.end(url?.endsWith('.sha256sum') ? checksum : kind));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function hostWithKind(context: Context, script: string) {
  const host = await fakeHost(context, { docker: DOCKER });
  process.env.KUBE_TEARDOWN_AGENT = `${host.home}/bin/docker`;
  await ensureKind(quiet, undefined, await serve(context, `#!/bin/sh\n${script}\n`));
  return host;
}

const reporting = (status: string) =>
  `for file in "$KUBE_TEARDOWN_HOME"/state/*/control-plane/boot-status; do printf '${status}\\n' >"$file"; done; exec sleep 600`;

async function assertNothingLeft(host: { calls: () => Promise<string[]> }) {
  const calls = await host.calls();
  assert.ok(calls.includes('docker rm --force --volumes our-node'));
  assert.ok(calls.includes('docker network rm our-network'));
  assert.deepEqual(await listRecords(), []);
}

test('a kind that does not match its checksum is not kept', async (context) => {
  await fakeHost(context);
  const tampered = await serve(context, 'tampered', 'genuine');
  for (const _ of ['first', 'again']) {
    assert.ok(
      (await failureOf(() => ensureKind(quiet, undefined, tampered))).message.includes('its published checksum is'),
    );
  }
});

test("pulls the pinned image; when kind fails, gives kind's words and removes what was made", async (context) => {
  const host = await hostWithKind(context, 'echo "ERROR: no luck on $KIND_EXPERIMENTAL_DOCKER_NETWORK" >&2; exit 1');
  const error = await failureOf(() => startCluster({ ...quiet, workers: 1 }));
  assert.match(error.message, /ERROR: no luck on kt-[0-9a-f]{4}/);
  assert.ok((await host.calls()).includes(`docker pull --quiet ${officialImage('1.34.3')}`));
  await assertNothingLeft(host);
});

test('a kubelet that keeps failing ends the wait, with its fatal line', async (context) => {
  const host = await hostWithKind(context, reporting('Id=kubelet.service\\nNRestarts=5'));
  const error = await failureOf(() => startCluster({ ...quiet, workers: 1 }));
  assert.match(error.message, /^kubelet cannot start on kt-\w+-control-plane: F0101 .* no such gate$/);
  await assertNothingLeft(host);
});

test('so does a container of the control plane, with the end of its log', async (context) => {
  const host = await hostWithKind(context, reporting('/var/log/pods/kube-system_etcd-node_1/etcd/2.log'));
  const error = await failureOf(() => startCluster({ ...quiet, workers: 1 }));
  assert.match(
    error.message,
    /^etcd is crash-looping on kt-\w+-control-plane: flag provided .*\n.*\n.*-no\n {2}Usage:$/,
  );
  await assertNothingLeft(host);
});

test('so does a runtime that cannot create sandboxes', async (context) => {
  const refusal = `etcd-'"\${3#--name=}"'-control-plane with CreatePodSandboxError: no cgroup\\n`;
  const host = await hostWithKind(context, reporting(refusal.repeat(3)));
  const error = await failureOf(() => startCluster({ ...quiet, workers: 1 }));
  assert.match(error.message, /^the runtime cannot create a sandbox for etcd on kt-\w+-control-plane: no cgroup$/);
  await assertNothingLeft(host);
});

test('an abort stops kind and removes what was made', async (context) => {
  const host = await hostWithKind(context, 'echo " • Starting control-plane" >&2; exec sleep 600');
  const run = new AbortController();
  const progress = (line: string) => line === 'Starting control-plane' && run.abort(new Error('Ctrl-C'));
  assert.equal((await failureOf(() => startCluster({ signal: run.signal, progress, workers: 1 }))).message, 'Ctrl-C');
  await assertNothingLeft(host);
});

test('an image that is absent, is no node or has an unknown runtime is a usage error, before anything is made', async (context) => {
  const host = await hostWithKind(context, 'exit 1');
  const mistakes = [
    [{ loadImages: ['absent:1'] }, 'has no image named'],
    [{ image: 'localhost/absent:1' }, 'has no image named'],
    [{ image: 'not-a-node' }, 'is not a kind node image'],
    [{ image: 'other-runtime' }, 'has no container runtime that can be observed'],
    [{ runtime: 'containerd-2' }, 'Official images bring a runtime of their own'],
  ];
  for (const [choice, cause] of mistakes) {
    const error = await failureOf(() => startCluster({ ...quiet, workers: 1, ...choice }));
    assert.ok(error instanceof UsageError && error.message.includes(cause), error.message);
  }
  assert.ok(!(await host.calls()).some((call) => call.includes('network create')));
});

test('a kept cluster that is dirty is considered only by the work that it was kept for', async (context) => {
  const host = await hostWithKind(context, 'exit 1');
  const { inputs } = await planCluster({ ...quiet, workers: 1 });
  const isLookedAt = async (resumes?: string) => {
    await saveRecord(recordOf('kt-0001', { engine: 'docker', inputs, dirty: true }));
    await failureOf(() => startCluster({ ...quiet, workers: 1, resumes }));
    assert.deepEqual(await listRecords(), []);
    return (await host.calls()).some((call) => /container inspect .*kt-0001/.test(call));
  };
  assert.deepEqual([await isLookedAt(), await isLookedAt('kt-0001')], [false, true]);
});

test.run();
