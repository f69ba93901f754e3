// Faults on a volume's mounts.
import { dirname } from 'node:path';
import { deviceNumber } from '../../../agent/device-number.ts';
import { STATUS_PERIOD } from '../../../judging/kubernetes/timers.ts';
import { mountsOf, releasable } from '../../../judging/world/queries.ts';
import type { Placement } from '../../../judging/world/state.ts';
import { API_LAG } from '../../../judging/world/tolerances.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';
import { Skip } from '../script/skip.ts';
import type { Volume } from '../storage/volume.ts';
import type { Pod } from '../workloads/pod.ts';
import { lasting, momentary, unlessHealed, type Fault } from './definition.ts';
import { NothingToActOn } from './nothing-to-act-on.ts';
import { isContested } from './restore.ts';
import { warnOfUnknownFields } from '../script/unknown-fields.ts';

export interface BusyMount extends Fault {
  refusedAnUnmount(): Promise<void>;
  /** Unmounts were refused for longer than the node's status period, or the node took that chance to release the volume. */
  keptRefusingOrReleased(): Promise<void>;
  /** The kubelet has tried again since it started, or has given the volume up. */
  refusedAgainOrReleased(): Promise<void>;
}

export const holdMountBusy = lasting({
  summary: "Parks a process in a volume's global mount, or with `innermostOf` in that pod's mount if it has one.",
  recordedAs: 'hold-mount',
  alsoCalled: ['busy-mount'],
  reach: 'volume',
  parameters: ['node', 'volume', 'options?'],
  plan(script, node: ClusterNode, volume: Volume, options?: { innermostOf?: Pod }) {
    warnOfUnknownFields('faults.holdMountBusy', options ?? {}, { innermostOf: true });
    const placement = script.world.placement(volume.state, script.world.node(node.name));
    const own = [...placement.mounts].findLast(({ of }) => of && of.pod === options?.innermostOf?.state.uid);
    const mount = own ?? [...placement.mounts].find(({ of, isSource }) => !of && !isSource);
    const { driver } = script.observed;
    if (!mount && driver && volume.nodes && placement.mountedAt > -Infinity && !placement.wasStaged)
      throw new Skip('the driver does not stage a volume by mounting it, so there is no mount to hold');
    if (!mount) {
      const hasGone = placement.unmountedAt !== undefined && releasable(placement).length === 0;
      throw new NothingToActOn(`${node.name} has no global mount of pv/${volume.name} to hold`, { hasGone });
    }
    const { path } = mount;
    const holder = ['--collect', '--service-type=exec', `--working-directory=${path}`, 'sleep', 'infinity'];
    const witnesses = refusals(script, placement);
    return {
      node,
      volume: volume.name,
      detail: `hold ${own ? "the pod's" : 'the global'} mount busy`,
      act: (id) => script.exec(node, ['systemd-run', `--unit=${id}`, ...holder]),
      async confirm(id) {
        const pid = (await script.exec(node, ['systemctl', 'show', '--property=MainPID', '--value', id])).trim();
        // The `stat` of the official images before 1.29 cannot split the number itself.
        const packed = await script.exec(node, ['stat', '--dereference', '--format=%d', `/proc/${pid}/cwd`]);
        const device = deviceNumber(BigInt(packed));
        if (device !== mount.device) throw new Error(`the holder is on device ${device}, not ${mount.device}`);
      },
      handle: (fault): BusyMount => ({
        ...fault,
        ...witnesses,
        async heal() {
          // Letting go could end a contradiction that the judge has yet to see last.
          await script.until('the judge has had its look', () => !isContested(script, [], [volume.state]));
          await fault.heal();
        },
      }),
    };
  },
  heal: (script, { id, node }) =>
    script.exec({ name: node }, ['systemctl', 'stop', id]).catch(unlessHealed(/not loaded/)),
});

export const mountBehindKubernetes = lasting({
  summary: "Mounts a volume's device unknown to Kubernetes. This breaks a promise on purpose, to test the judge.",
  recordedAs: 'stray-mount',
  reach: 'volume',
  parameters: ['node', 'volume'],
  plan: (script, node: ClusterNode, volume: Volume) => ({
    node,
    volume: volume.name,
    detail: 'mount the device by hand',
    act: (id) => script.exec(node, ['mount', '-o', 'X-mount.mkdir', volume.disk.path, strayPath(id)]),
    confirm: (id) =>
      script.witness(`${node.name} has the volume mounted`, () =>
        [...(volume.state.placements.get(node.name)?.mounts ?? [])].some(({ path }) => path === strayPath(id)),
      ),
  }),
  heal: (script, { id, node }) =>
    script.exec({ name: node }, ['umount', strayPath(id)]).catch(unlessHealed(/not mounted|no mount point|No such/)),
});

export const truncateVolumeData = momentary({
  summary: "Empties the file from which a restarted kubelet learns which CSI volume a pod's mount is.",
  recordedAs: 'corrupt-volume-data',
  reach: 'volume',
  parameters: ['node', 'pod', 'volume'],
  plan(script, node: ClusterNode, pod: Pod, volume: Volume) {
    const mount = mountsOf(pod.state).find((each) => each.volume === volume.state && each.of?.primary);
    if (!mount) {
      const hasGone = pod.state.unmounted.has(volume.name);
      throw new NothingToActOn(`Pod ${pod.name} has no mount of pv/${volume.name}`, { hasGone });
    }
    const file = `${dirname(mount.path)}/vol_data.json`;
    return {
      node,
      volume: volume.name,
      detail: "truncate the pod's vol_data.json",
      act: () => script.exec(node, ['test', '-s', file]).then(() => script.exec(node, ['truncate', '--size=0', file])),
      confirm: () => script.exec(node, ['test', '!', '-s', file]),
    };
  },
});

const strayPath = (id: string): string => `/mnt/${id}`;

/** Only refusals from now on count. */
function refusals(script: RunningScript, placement: Placement): Omit<BusyMount, keyof Fault> {
  const { node, busy: earlier } = placement;
  const lastRefusal = () => (placement.busy === earlier ? undefined : placement.busy?.t);
  const refusedAfterOrReleased = (t: number) => (lastRefusal() ?? -Infinity) > t || placement.releasedAt !== undefined;
  const refused = () => script.witness(`${node.name} is refused an unmount`, lastRefusal);
  async function refusedAgainOrReleased() {
    // A journal line is dated when it is read, so the old kubelet's last refusal can trail the new one's start.
    const happened = () => refusedAfterOrReleased(node.kubeletRestartedAt + API_LAG);
    await script.witness(`${node.name} is refused again, or releases the volume`, happened);
  }
  async function keptRefusingOrReleased() {
    await refusedAgainOrReleased();
    if (placement.releasedAt !== undefined) return;
    const first = await refused();
    const happened = () => refusedAfterOrReleased(first + STATUS_PERIOD);
    await script.witness(`${node.name} is still refused a status period later, or releases the volume`, happened);
  }
  return { refusedAnUnmount: () => refused().then(() => {}), refusedAgainOrReleased, keptRefusingOrReleased };
}
