// Faults on a volume's mounts.
import { dirname } from 'node:path';
import { deviceNumber } from '../../../agent/device-number.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { STATUS_PERIOD } from '../../../judging/kubernetes/timers.ts';
import type { RunningScript } from '../running-script.ts';
import { mountsOf } from '../../../judging/world/queries.ts';
import { API_LAG } from '../../../judging/world/tolerances.ts';
import type { Pod } from '../workloads/pod.ts';
import type { Volume } from '../storage/volume.ts';
import { inject, type Fault } from './inject.ts';
import { strayMountPath } from './remedies.ts';
import { isContested } from './restore.ts';

export interface BusyMount extends Fault {
  refusedAnUnmount(): Promise<void>;
  /** Unmounts were refused for longer than the node's status period, or the node took that chance to release the volume. */
  keptRefusingOrReleased(): Promise<void>;
  /** The kubelet has tried again since it started, or has given the volume up. */
  refusedAgainOrReleased(): Promise<void>;
}

export const mountFaults = (script: RunningScript) => ({
  /** Parks a process in the volume's global mount, the one that outlives its pods, unless `innermostOf` has one of its own. */
  async holdMountBusy(
    node: ClusterNode,
    volume: Volume,
    { innermostOf }: { innermostOf?: Pod } = {},
  ): Promise<BusyMount> {
    const placement = script.world.placement(volume.state, script.world.node(node.name));
    const own = [...placement.mounts].findLast(({ of }) => of && of.pod === innermostOf?.state.uid);
    const path = (own ?? [...placement.mounts].find(({ of }) => !of))?.path;
    if (path === undefined) throw new Error(`${node.name} has no global mount of pv/${volume.name} to hold`);
    const earlier = placement.busy;
    const plan = {
      name: 'hold-mount',
      node,
      confined: true,
      volume: volume.name,
      detail: `hold ${own ? "the pod's" : 'the global'} mount busy`,
    } as const;
    const fault = await inject(script, plan, async (id) => {
      await script.exec(node, [
        'systemd-run',
        `--unit=${id}`,
        '--collect',
        '--service-type=exec',
        `--working-directory=${path}`,
        'sleep',
        'infinity',
      ]);
      const pid = (await script.exec(node, ['systemctl', 'show', '--property=MainPID', '--value', id])).trim();
      // The `stat` of the official images before 1.29 cannot split the number itself.
      const packed = await script.exec(node, ['stat', '--dereference', '--format=%d', `/proc/${pid}/cwd`]);
      const device = deviceNumber(BigInt(packed));
      if (device !== volume.disk.device)
        throw new Error(`the holder is on device ${device}, not ${volume.disk.device}`);
    });

    const lastRefusal = () => (placement.busy === earlier ? undefined : placement.busy?.t);
    const refusedAfter = (t: number) => (lastRefusal() ?? -Infinity) > t;
    const refused = () => script.witness(`${node.name} is refused an unmount`, lastRefusal);
    async function keptRefusing() {
      const first = await refused();
      const happened = () => refusedAfter(first + STATUS_PERIOD) || placement.releasedAt !== undefined;
      await script.witness(`${node.name} is still refused a status period later, or releases the volume`, happened);
    }
    async function refusedAgainOrReleased() {
      // A journal line is dated when it is read, so the old kubelet's last refusal can trail the new one's start.
      const happened = () =>
        refusedAfter(placement.node.kubeletRestartedAt + API_LAG) || placement.releasedAt !== undefined;
      await script.witness(`${node.name} is refused again, or releases the volume`, happened);
    }
    return {
      ...fault,
      async heal() {
        // Letting go could end a contradiction that the judge has yet to see last.
        await script.until('the judge has had its look', () => !isContested(script, [], [volume.state]));
        await fault.heal();
      },
      refusedAnUnmount: async () => {
        await refused();
      },
      async keptRefusingOrReleased() {
        await refusedAgainOrReleased();
        if (placement.releasedAt === undefined) await keptRefusing();
      },
      refusedAgainOrReleased,
    };
  },

  /** Mounts the volume's device where Kubernetes does not know of it. This breaks a promise on purpose, to test the checker. */
  mountBehindKubernetes: (node: ClusterNode, volume: Volume): Promise<Fault> =>
    inject(
      script,
      { name: 'stray-mount', node, confined: true, volume: volume.name, detail: 'mount the device by hand' },
      async (id) => {
        await script.exec(node, ['mount', '-o', 'X-mount.mkdir', volume.disk.path, strayMountPath(id)]);
        await volume.mountedOn(node);
      },
    ),

  /** Empties the file from which a restarted kubelet learns which CSI volume a pod's mount is. */
  async truncateVolumeData(node: ClusterNode, pod: Pod, volume: Volume): Promise<void> {
    const mount = mountsOf(pod.state).find((each) => each.volume === volume.state && each.of?.primary);
    if (!mount) throw new Error(`Pod ${pod.name} has no mount of pv/${volume.name}`);
    const file = `${dirname(mount.path)}/vol_data.json`;
    const plan = {
      name: 'corrupt-volume-data',
      node,
      confined: true,
      volume: volume.name,
      detail: "truncate the pod's vol_data.json",
    } as const;
    const fault = await inject(script, plan, async () => {
      await script.exec(node, ['test', '-s', file]);
      await script.exec(node, ['truncate', '--size=0', file]);
    });
    await fault.heal();
  },
});
