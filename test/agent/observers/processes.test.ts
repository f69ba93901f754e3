import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseBundle } from '../../../harness/agent/observers/bundle.ts';
import { observeBusy } from '../../../harness/agent/observers/busy.ts';
import { observeContainers } from '../../../harness/agent/observers/containers.ts';
import { observeDaemons } from '../../../harness/agent/observers/daemons.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { until } from '../../live/observe/until.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';

const test = suite('observers of processes');
const HASH = '0123456789abcdef0123456789abcdef';

async function sleeper(defer: (cleanUp: () => unknown) => void, argv = ['sleep', '600'], cwd = '/') {
  const child = spawn(argv[0]!, argv.slice(1), { cwd });
  defer(() => child.kill('SIGKILL'));
  await once(child, 'spawn');
  return Object.assign(child, { end: () => (child.kill('SIGKILL'), once(child, 'exit')) });
}

function put(path: string, text: unknown) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, String(text));
}

test('a container lives from when its program runs until its last process ends', async ({ defer, folder, signal }) => {
  const root = await folder();
  const script = 'printf "runc:[2:INIT]" >/proc/$$/comm; echo; read go; exec sleep 600';
  const first = await sleeper(defer, ['sh', '-c', script]);
  await once(first.stdout, 'data');
  const second = await sleeper(defer);
  const cgroupsPath = `/kubelet/kubepods/pod${HASH}/abc`;
  const procs = join(root, cgroupsPath, 'cgroup.procs');
  put(join(root, 'tasks/abc/config.json'), JSON.stringify({ linux: { cgroupsPath } }));
  put(join(root, 'tasks/abc/init.pid'), first.pid);
  put(procs, first.pid);
  const told: string[] = [];
  const report = (event: NodeReport) => event.kind === 'container' && told.push(event.gone ? 'gone' : event.pod);
  const runtime = { ...containerd, bundles: join(root, 'tasks') };
  const containers = observeContainers({
    report,
    hierarchy: root,
    runtime,
    isOwnDisk: () => true,
    mountsOf: () => ({ text: '', volumes: [] }),
    onBundle() {},
  });
  const poll = () => (containers.findEnded(), containers.findStarted(), [...told]);

  assert.deepEqual(poll(), []);
  first.stdin.write('\n');
  await until(signal, () => poll().length);
  await first.end();
  put(procs, second.pid);
  assert.deepEqual(poll(), [HASH]);
  await second.end();
  put(procs, '');
  assert.deepEqual(poll(), [HASH, 'gone']);
});

test("a container says that its own pod's volume was removed, and not a subPath", async ({ defer, folder }) => {
  const root = await folder();
  const { pid } = await sleeper(defer);
  const cgroupsPath = `/kubelet/kubepods/pod${HASH}/abc`;
  put(join(root, 'tasks/abc/config.json'), JSON.stringify({ linux: { cgroupsPath } }));
  put(join(root, 'tasks/abc/init.pid'), pid);
  put(join(root, cgroupsPath, 'cgroup.procs'), pid);
  const told: unknown[] = [];
  let text = '';
  const containers = observeContainers({
    report: (event) => event.kind === 'container' && told.push(event.removedVolume),
    hierarchy: root,
    runtime: { ...containerd, bundles: join(root, 'tasks'), names: () => ({ name: 'main', sandbox: undefined }) },
    isOwnDisk: () => true,
    mountsOf: () => ({ text, volumes: [] }),
    onBundle() {},
  });
  function mount(pod: string, rest: string) {
    text += `9 8 254:0 /lib/kubelet/pods/${pod}/volumes/kubernetes.io~empty-dir/${rest} /d rw - ext4 /dev/vda rw\n`;
    containers.rereadDevices('all');
  }

  containers.findStarted();
  mount(HASH, 'kept');
  mount(HASH, 'kept/sub//deleted');
  mount(HASH, 'kept/deleted');
  mount('other', 'theirs//deleted');
  assert.deepEqual(told, [undefined]);
  mount(HASH, 'scratch//deleted');
  assert.deepEqual(told, [undefined, 'scratch']);
});

test("a bundle gives its pod and raw disks, but not a privileged container's", () => {
  const cgroupsPath = 'kubelet-kubepods-pod01234567_0123_0123_0123_0123456789ab.slice:cri-containerd:abc';
  const devices = [
    { type: 'b', major: 7, minor: 3 },
    { type: 'c', major: 1, minor: 3 },
  ];
  const bundle = (allow: boolean) =>
    parseBundle(
      JSON.stringify({ linux: { cgroupsPath, devices, resources: { devices: [{ allow, access: 'rwm' }] } } }),
      containerd,
    );
  assert.equal(bundle(false)?.pod, '01234567-0123-0123-0123-0123456789ab');
  assert.match(
    bundle(false)!.cgroup,
    /^\/kubelet.slice\/kubelet-kubepods.slice\/[\w-]+.slice\/cri-containerd-abc.scope$/,
  );
  assert.deepEqual([bundle(false)?.rawDevices, bundle(true)?.rawDevices], [['7:3'], []]);
  assert.equal(parseBundle('{"linux":', containerd), undefined);
});

test('a daemon is seen to pause, and to be down between two processes', async ({ defer, signal }) => {
  let daemon = await sleeper(defer);
  const told: string[] = [];
  const daemons = observeDaemons(
    (event) => event.kind === 'daemon' && told.push(event.state),
    () => daemon.pid,
  );
  daemons.watch('kubelet');
  daemons.poll();
  daemon.kill('SIGSTOP');
  await until(signal, () => (daemons.poll(), told.includes('paused')));
  await daemon.end();
  daemon = await sleeper(defer);
  daemons.poll();
  assert.deepEqual(told, ['running', 'paused', 'down', 'running']);
});

test('a refused unmount names its holder, once for each attempt', async ({ defer, folder }) => {
  const path = await folder();
  const { pid } = await sleeper(defer, undefined, path);
  const told: NodeReport[] = [];
  const onBusy = observeBusy(
    (event) => told.push(event),
    () => '7:1',
  );
  for (const at of [0, 5, 600]) onBusy(path, at);
  const busy = { kind: 'busy', path, device: '7:1', holders: [{ pid, command: 'sleep' }] };
  assert.deepEqual(told, [busy, busy]);
});

test.run();
