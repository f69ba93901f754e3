import assert from 'node:assert/strict';
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { criO } from '../../../harness/agent/runtimes/cri-o.ts';
import { shortId } from '../../../harness/history/short-id.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { suite } from '../../support/test.ts';
import { BUNDLE, holdingsIn, NETNS, put, SANDBOX, UID } from '../../support/node-folder.ts';

const test = suite('descriptors');
const ENDED = 'e'.repeat(64);
const fifoOf = (container: string, process = container) =>
  `${containerd.records[1]}/${container}/io/123/${process}-stdout (deleted)`;

/** A pod with a shim (pid 7) and one container, beside the runtime (2) and the kubelet (3). */
function openFilesIn(root: string, runtime = containerd) {
  let now = 0;
  const holdings = holdingsIn(root, '', () => now, runtime);
  put(root, 'proc/7/cmdline', `shim\0-id\0${SANDBOX}\0`);
  put(root, `var/lib/kubelet/pods/${UID}/etc-hosts`);
  for (const id of [SANDBOX, ENDED]) {
    put(root, `${runtime.bundles}/${id}/${runtime.specFile}`);
    holdings.noteBundle(id, { ...BUNDLE, netns: runtime === criO ? UID : NETNS });
  }
  put(root, `run/netns/${UID}`);
  holdings.poll();
  return {
    exit: () => holdings.noteExit(shortId(ENDED)),
    call: (method: string, details: { stage?: 'begin'; effect?: boolean } = { effect: true }) =>
      holdings.noteCall({
        kind: 'call',
        api: 'cri',
        id: '1',
        method,
        stage: 'end',
        pod: UID,
        container: shortId(ENDED),
        ...details,
      }),
    removePod() {
      rmSync(join(root, 'var/lib/kubelet/pods'), { recursive: true });
      holdings.poll();
    },
    link(pid: number, fd: number, target?: string) {
      const path = join(root, `proc/${pid}/fd/${fd}`);
      mkdirSync(dirname(path), { recursive: true });
      rmSync(path, { force: true });
      if (target) symlinkSync(target, path);
    },
    after(seconds: number) {
      now += seconds * 1000;
      return holdings.held().filter((each) => /^(descriptor|terminal)/.test(each));
    },
  };
}

test("a removed container's open files are looked for once, and reported until they are closed", async (context) => {
  const node = openFilesIn(await context.folder());
  for (const pid of [2, 7]) node.link(pid, 10, fifoOf(ENDED));
  node.link(2, 11, fifoOf(SANDBOX));
  node.call('RemoveContainer', { effect: false });
  assert.deepEqual(node.after(60), []);
  node.call('RemoveContainer');
  const held = ['containerd', `the shim of ${shortId(SANDBOX)}`].map(
    (name) => `descriptor ${fifoOf(ENDED)} in ${name} ${UID}`,
  );
  assert.deepEqual([node.after(4), node.after(1)], [[], held]);
  node.link(2, 10, 'socket:[1]');
  node.link(3, 10, fifoOf(ENDED));
  assert.deepEqual([node.after(4), node.after(1)], [held, held.slice(1)]);
});

test("a pod's open files are reported once it has gone, and not when it has come back", async (context) => {
  const root = await context.folder();
  const node = openFilesIn(root);
  const files = [
    `/var/log/pods/default_web_${UID}/main/0.log (deleted)`,
    `/var/lib/kubelet/pods/${UID}/volumes/kubernetes.io~empty-dir/d/file (deleted)`,
    `/sys/fs/cgroup/kubepods.slice/kubepods-pod${UID.replaceAll('-', '_')}.slice/cpu.stat`,
  ];
  for (const [fd, file] of files.entries()) node.link(2, fd, file);
  node.call('RemoveContainer');
  assert.deepEqual(node.after(5), []);
  node.removePod();
  assert.deepEqual(
    node.after(5),
    files.map((file) => `descriptor ${file} in containerd ${UID}`),
  );
  put(root, `var/lib/kubelet/pods/${UID}/etc-hosts`);
  assert.deepEqual(node.after(0), []);
});

test('what a client of logs or exec may still be reading is not reported, nor a watch', async (context) => {
  const node = openFilesIn(await context.folder());
  node.link(3, 10, `/var/log/pods/default_web_${UID}/main/0.log (deleted)`);
  node.link(3, 11, 'anon_inode:inotify');
  for (const pid of [2, 7]) node.link(pid, 10, fifoOf(ENDED, 'b'.repeat(64)));
  node.link(7, 11, '/ptmx');
  node.call('RemoveContainer');
  node.removePod();
  assert.deepEqual(node.after(5), []);
});

test("a shim's terminal is reported once its container has ended, and anew after each exit", async (context) => {
  const node = openFilesIn(await context.folder());
  node.link(7, 10, '/ptmx');
  node.link(7, 11, '/dev/pts/ptmx');
  const held = [`terminal ${shortId(SANDBOX)}/10 ${UID}`];
  node.exit();
  assert.deepEqual(node.after(5), held);
  node.exit();
  assert.deepEqual([node.after(0), node.after(5)], [[], held]);
});

test("a namespace that CRI-O keeps open is known by its link before the sandbox's stop", async (context) => {
  const node = openFilesIn(await context.folder(), criO);
  // The network namespace has a port-forward.
  for (const [fd, kind] of ['ipc', 'uts', 'net', 'net'].entries()) node.link(2, fd, `/run/${kind}ns/${UID}`);
  node.call('StopPodSandbox', { stage: 'begin' });
  for (const fd of [0, 3, 4]) node.link(2, fd, '/');
  for (const fd of [1, 2]) node.link(2, fd);
  node.removePod();
  assert.deepEqual(node.after(5), [`descriptor /run/ipcns/${UID} in crio ${UID}`]);
});

test.run();
