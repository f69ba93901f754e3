// CSI calls come in the order that the specification requires: attach, stage, publish, and the reverse.
// https://github.com/container-storage-interface/spec/blob/master/spec.md#volume-lifecycle
//
// A caller may go forward only after a success, so that is judged by what it was told. Going back too early does harm
// only if the step before really stands, so that is judged by what took effect.
import type { Call, Placement } from '../world/state.ts';
import type { Invariant } from './invariant.ts';

interface Lifecycle {
  toldAttached: boolean;
  toldStaged: boolean;
  staged: boolean;
  stagedAt: number;
  published: Set<string | undefined>;
  bootedAt: number;
}

export const stageBeforePublish: Invariant = {
  watch(world, report) {
    const lifecycles = new WeakMap<Placement, Lifecycle>();
    return {
      on(event) {
        if (event.kind !== 'call' || event.volume === undefined) {
          if (event.kind === 'attachment') noteForeignDriver(event.attachment.volume, event.attachment.attached);
          return;
        }
        const volume = world.volume(event.volume);
        const node = world.node(event.node);
        const subject = { volumes: [volume], nodes: [node] };
        const placement = world.placement(volume, node);
        let lifecycle = lifecycles.get(placement);
        lifecycle ??= {
          toldAttached: false,
          toldStaged: false,
          staged: false,
          stagedAt: Infinity,
          published: new Set(),
          bootedAt: node.bootedAt,
        };
        lifecycles.set(placement, lifecycle);
        // A power cut or an administrator can take the mounts away without the driver.
        const unmounted = placement.mounts.size === 0 && (placement.unmountedAt ?? -Infinity) > lifecycle.stagedAt;
        if (unmounted || node.conditions.until('node-off') === Infinity || lifecycle.bootedAt !== node.bootedAt) {
          Object.assign(lifecycle, {
            staged: false,
            stagedAt: Infinity,
            published: new Set(),
            bootedAt: node.bootedAt,
          });
        }

        const problem = event.stage === 'begin' ? outOfOrder(lifecycle, event.method) : undefined;
        advance(lifecycle, event);
        if (problem === undefined) return;
        if (volume.preexisting || node.conditions.until('observer-blind') > volume.firstSeenAt) {
          return report.unchecked(subject, 'the order of CSI calls, for a volume whose earlier calls were not seen');
        }
        report.violated({
          clause: event.method,
          subject,
          message: `${event.method} for pv/${volume.name} on ${node.name} came ${problem}`,
        });
      },
    };

    function noteForeignDriver(name: string, attached: boolean): void {
      const volume = world.volumes.get(name);
      if (!volume || !attached || [...volume.placements.values()].some((each) => lifecycles.has(each))) return;
      report.unchecked({ volumes: [volume] }, "the order of CSI calls, for drivers other than the harness's own");
    }
  },
};

function outOfOrder({ toldAttached, toldStaged, staged, published }: Lifecycle, method: string): string | undefined {
  if (method === 'NodeStageVolume' && !toldAttached) return 'while it was not attached';
  if (method === 'NodePublishVolume' && !toldStaged) return 'with no successful NodeStageVolume since the last unstage';
  if (method === 'NodeUnstageVolume' && published.size > 0) return 'while it was still published to a pod';
  if (method === 'ControllerUnpublishVolume' && staged) return 'while it was still staged';
  return undefined;
}

function advance(lifecycle: Lifecycle, { t, method, stage, code, effect, pod }: Call): void {
  if (stage === 'begin' && method === 'NodeUnstageVolume') lifecycle.toldStaged = false;
  if (stage !== 'end') return;
  if (code === 'OK' && method === 'ControllerPublishVolume') lifecycle.toldAttached = true;
  if (code === 'OK' && method === 'ControllerUnpublishVolume') lifecycle.toldAttached = false;
  if (code === 'OK' && method === 'NodeStageVolume') lifecycle.toldStaged = true;
  if (code !== 'OK' && !effect) return;
  if (method === 'NodeStageVolume' || method === 'NodeUnstageVolume') lifecycle.staged = method === 'NodeStageVolume';
  if (method === 'NodeStageVolume') lifecycle.stagedAt = t;
  if (method === 'NodePublishVolume') lifecycle.published.add(pod);
  if (method === 'NodeUnpublishVolume') lifecycle.published.delete(pod);
}
