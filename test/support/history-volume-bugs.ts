// Steps that the bugs of a restarted kubelet's volumes, and those of hooks, share with their near misses.
import type { EventOf } from '../../harness/history/events.ts';
import type { History } from './history.ts';

export const LINES = {
  unread: 'error processing PVC ns/lun-0: failed to fetch PVC from API server: i/o timeout',
  deleted: 'error processing PVC ns/lun-0: PVC is being deleted',
  subpath: 'but failed to rmdir() subpath at path /volume-subpaths/host/main/0: not a directory',
  noDriver: 'driver name csi.test not found in the list of registered CSI drivers',
  volumesDir: 'but error not a directory occurred when trying to remove the volumes dir',
};
const UID = '00000000-0000-0000-0000-000000000001';

/** A running pod with a CSI volume, whose kubelet has just restarted. */
export function afterRestart(h: History) {
  const volume = h.volume({ plugin: 'csi' });
  for (const method of ['ControllerPublishVolume', 'NodeStageVolume']) volume.call(h.worker, method);
  const pod = h.running({ volume });
  h.wait(1).worker.restart('kubelet');
  h.wait(1);
  const complain = (error: string, name = 'app') =>
    h.worker.log(`"Error processing volume" err="${error}" pod="ns/${name}" volumeName="data"`);
  return { volume, pod, complain };
}

/** A pod that went while its kubelet was down, of which only the folder is left. */
export function orphan(h: History) {
  const pod = h.running({ uid: UID, grace: 1 });
  const start = h.worker.stop('kubelet');
  pod.forceDelete();
  start();
  h.wait(1);
  pod.stop().sandbox(false).holds('cgroup', false);
  return { pod, complain: (error: string, uid = UID) => h.worker.log(`orphaned pod "${uid}" found, ${error}`) };
}

/** A pod whose publish took effect and answered an error, after which the driver's capabilities could not be had. */
export function failPublish(h: History, { code = 'Unavailable', isDriverDown = true } = {}) {
  const volume = h.volume({ plugin: 'csi' });
  const pod = h.pod({ volume }).holds('folder');
  volume.call(h.worker, 'ControllerPublishVolume');
  volume.arrive(h.worker);
  volume.call(h.worker, 'NodeStageVolume');
  pod.mounted();
  volume.call(h.worker, 'NodePublishVolume', { pod: pod.uid, code, effect: true });
  if (isDriverDown) h.wait(1).worker.call('NodeGetCapabilities', { code: 'Unavailable' });
  h.wait(1);
  return pod;
}

const SUBPATH = 'volume-subpaths/conf/main/1';
export const NO_FILE = `runc creat…: mount /pods/1/${SUBPATH}:/conf (via /proc/self/fd/6), flags: 0x5001: no such file or directory`;

/** A pod whose container has ended, and what reports a mount of its subPath. Unless it `hasRun`, its start had failed. */
export function withSubPath(h: History, { hasRun = true, file = '1.0' } = {}) {
  const pod = h.wait(1).pod().holds('folder').holds('cgroup').sandbox();
  const bind = (id: string, more: Partial<EventOf<'mount'>> = {}) => {
    const backing = { device: '8:1', root: '/conf/key', fs: 'ext4', file: file || undefined };
    h.worker.report({ kind: 'mount', id, path: `/pods/${pod.uid}/${SUBPATH}`, ...backing, ...more });
  };
  bind('first');
  if (hasRun) pod.start();
  else h.worker.report({ kind: 'container', id: pod.idOf('main'), pod: pod.uid, name: 'main', pid: 42 });
  h.wait(1);
  return { pod: pod.exit(), bind };
}

export function keepSubPath(
  h: History,
  { starts = 2, method = 'StartContainer', message = NO_FILE, hasRun = true, rebinds = false } = {},
): void {
  const { pod, bind } = withSubPath(h, { hasRun });
  for (let start = 0; start < starts; start++) {
    if (rebinds) bind(`again-${start}`, { file: `2.${start}` });
    pod.call(method, { code: 'Unknown', effect: false, message });
    h.wait(1);
  }
}

export function remountSubPath(
  h: History,
  { file = '1.0', next = {} as Partial<EventOf<'mount'>>, seconds = 0, restartsKubelet = false, creates = true } = {},
): void {
  const { pod, bind } = withSubPath(h, { file });
  if (restartsKubelet) h.worker.restart('kubelet');
  bind('first', { gone: true });
  h.wait(seconds);
  bind('second', next);
  if (creates) pod.call('CreateContainer');
  h.wait(3);
}

export const inPostStart = (h: History, postStart?: true) =>
  h
    .pod({ grace: 5, containers: [{ name: 'main', role: 'main', postStart, state: 'waiting' }] })
    .holds('folder')
    .sandbox()
    .start();

export const withPreStop = (h: History, preStopAction: number | 'exec') =>
  h.running({ grace: 200, containers: [{ name: 'main', role: 'main', preStop: true, preStopAction }] });
