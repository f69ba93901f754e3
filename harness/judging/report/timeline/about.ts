import type { Event } from '../../../history/events.ts';
import { parsePodPath } from '../../kubernetes/kubelet-paths.ts';
import { writersOf } from '../../world/apply-mounts.ts';
import { volumesOf } from '../../world/queries.ts';
import type { PodState, VolumeState } from '../../world/state.ts';
import type { World } from '../../world/world.ts';
import type { About } from './types.ts';

/** The objects that an event concerns. A mount or a use is found only while the world has it. */
export function aboutEvent(world: World, event: Event): About {
  const node = 'node' in event ? event.node : undefined;
  const podOf = (uid: string | undefined) => (uid === undefined ? {} : aboutPod(world, world.pod(uid)));
  const held = (uid: string | undefined, state: { volume?: VolumeState } | undefined): About => ({
    node,
    ...podOf(uid),
    // The world may learn only later which volume it is.
    get volume() {
      return state?.volume?.name;
    },
  });
  switch (event.kind) {
    case 'pod':
      return { node: event.pod.node, ...podOf(event.pod.mirrorOf ?? event.pod.uid) };
    case 'namespace':
      return { namespace: event.namespace.name };
    case 'object':
      return { namespace: event.object.namespace };
    case 'write':
      return event.resource === 'persistentvolumes' ? { volume: event.name } : { namespace: event.namespace };
    case 'node':
      return { node: event.record.name };
    case 'volume':
      return { volume: event.volume.name };
    case 'disk':
      return { volume: event.volume };
    case 'attachment':
      return { node: event.attachment.node, volume: event.attachment.volume };
    case 'warning':
      return aboutObject(world, event.object.split('/'));
    case 'audit':
      if (event.resource === 'namespaces') return { namespace: event.name };
      return aboutObject(world, ['pod', event.namespace, event.name]);
    case 'mount':
      return held(parsePodPath(event.path)?.pod, world.node(event.node).mounts.get(event.id));
    case 'busy': {
      const mount = [...world.node(event.node).mounts.values()].find(({ path }) => path === event.path);
      return held(parsePodPath(event.path)?.pod, mount ?? { volume: world.volumesByDisk.get(event.device ?? '') });
    }
    case 'use':
      return held(event.pod, world.node(event.node).uses.get(event.id));
    case 'ledger':
      return { node, volume: writersOf(world, event).volume?.name };
    case 'over-limit':
    case 'exit':
    case 'reaped':
    case 'oom':
    case 'probe':
    case 'container':
    case 'holding':
      return { node, ...podOf(event.pod) };
    case 'call':
      return { node, ...podOf(event.pod), volume: event.volume };
    case 'fault':
      return { node, run: event.run, everyone: node === undefined && !event.pod && !event.volume };
    case 'daemon':
      return { node, everyone: event.daemon !== 'kubelet' && event.daemon !== 'containerd' };
    case 'gap':
      return event.source === 'api' ? { everyone: true } : { node: event.source };
    default:
      return { node, run: 'run' in event ? event.run : undefined };
  }
}

const aboutPod = (world: World, pod: PodState): About => ({
  pod,
  claimed: volumesOf(world, pod).map(({ name }) => name),
});

function aboutObject(world: World, [kind, first, name]: (string | undefined)[]): About {
  const pod = kind === 'pod' && world.podsByName.get(`${first}/${name}`)?.at(-1);
  if (pod) return aboutPod(world, pod);
  if (kind === 'node') return { node: first };
  return kind === 'persistentvolume' || kind === 'pv' ? { volume: first } : { namespace: first };
}
