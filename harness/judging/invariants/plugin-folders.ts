// The folders that a kubelet makes for a volume outside any pod's go with the volume. Part of nothing-outlives-pod.
// Only the kubelet that made one knows of it: a new one looks in pods' folders alone.
import { isPluginFolderOf } from '../kubernetes/kubelet-paths.ts';
import { podsNeeding, releasedAt, withSameHandle } from '../world/queries.ts';
import type { HoldingState, NodeState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { seconds, type Check, type Obligation } from './invariant.ts';

export function pluginFolders(world: World, allowed: number) {
  /** The world forgets a deleted volume sooner than its folder is due to go. */
  const owners = new WeakMap<HoldingState, VolumeState>();
  /** Only a volume's next record can give these an owner. */
  let unowned = new WeakSet<HoldingState>();
  const on: Check['on'] = { volume: () => void (unowned = new WeakSet()) };

  function ownerOf(holding: HoldingState): VolumeState | undefined {
    if (owners.has(holding) || unowned.has(holding)) return owners.get(holding);
    const volume = [...world.volumes.values()].find(({ record }) => record && isPluginFolderOf(record, holding.id));
    if (volume) owners.set(holding, volume);
    else unowned.add(holding);
    return volume;
  }

  function* owedBy(node: NodeState): Iterable<Obligation> {
    for (const holding of node.holdings.values()) {
      const volume = holding.what === 'plugin-folder' && holding.since > node.kubeletRestartedAt && ownerOf(holding);
      if (!volume) continue;
      if (podsNeeding(world, volume, node).length > 0) continue;
      const since = releasedAt(withSameHandle(world, volume), node);
      if (since === Infinity || since < holding.since) continue;
      yield {
        key: `${node.name}/${holding.id}`,
        clause: 'plugin-folder',
        subject: { volumes: [volume], nodes: [node], holding },
        since,
        allowed,
        wait: 'clean-up',
        message: () =>
          `${node.name} still had plugins/kubernetes.io/${holding.id} ${seconds(world.now - since)} after its last pod and mount of pv/${volume.name}`,
      };
    }
  }

  return { on, owedBy };
}
