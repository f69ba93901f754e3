import { mountsOf } from '../../../judging/world/queries.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { Pod } from '../workloads/pod.ts';
import { momentary } from './definition.ts';
import { NothingToActOn } from './nothing-to-act-on.ts';

export const loseMounts = momentary({
  summary: 'Unmounts all that a node has for a pod and its volumes, and leaves the folders, as a reboot would.',
  recordedAs: 'lose-mounts',
  reach: 'node',
  parameters: ['node', 'pod'],
  plan(script, node: ClusterNode, pod: Pod) {
    const table = script.world.node(node.name).mounts;
    const own = mountsOf(pod.state).filter((mount) => mount.node.name === node.name);
    if (own.length === 0) {
      const hasGone = pod.state.unmounted.size > 0;
      throw new NothingToActOn(`Pod ${pod.name} has no mount on ${node.name} to lose`, { hasGone });
    }
    const global = [...table.values()].filter(
      ({ of, volume, isSource }) => !of && !isSource && volume && own.some((mount) => mount.volume === volume),
    );
    const mounts = [...own.toReversed(), ...global];
    return {
      node,
      pod: pod.state.uid,
      detail: `unmount the volumes of ${pod.name} by hand`,
      async act() {
        for (const { path } of mounts) await script.exec(node, ['umount', path]);
      },
      confirm: () => script.until(`${node.name} has lost the mounts`, () => mounts.every(({ id }) => !table.has(id))),
    };
  },
});
