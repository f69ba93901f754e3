// CSI calls come in the order that the specification requires: attach, stage, publish, and the reverse.
// https://github.com/container-storage-interface/spec/blob/master/spec.md#volume-lifecycle
//
// A caller may go forward only after a success, so that is judged by what it was told. Going back too early does harm
// only if the step before really stands, so that is judged by what took effect.
import { callsMissedUntil, driverOf, nodePluginOf, pluginsOf } from '../world/drivers.ts';
import { withSameHandle } from '../world/queries.ts';
import type { Call, Placement, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import type { Invariant, Source } from './invariant.ts';
import { overlapsOfCalls } from './overlapping-calls.ts';

/** What is absent is not known, as the calls that would tell were not seen. */
interface Lifecycle {
  toldAttached?: boolean;
  toldStaged?: boolean;
  staged?: boolean;
  stagedAt: number;
  published: Set<string | undefined>;
  /** When its last call came. */
  t: number;
}

/** Which steps the volume's driver has. */
interface Steps {
  attaches?: boolean;
  stages?: boolean;
}

export const stageBeforePublish: Invariant = {
  promise: 'CSI calls come one at a time, in the order that the specification requires.',
  needs: ['call'],
  watch(world, report) {
    const lifecycles = new WeakMap<Placement, Lifecycle>();
    const overlapOf = overlapsOfCalls();
    const hasCalls = ({ placements }: VolumeState) => [...placements.values()].some((each) => lifecycles.has(each));

    function lifecycleOf(volume: VolumeState, placement: Placement): Lifecycle {
      const { node, mounts, unmountedAt = -Infinity } = placement;
      const known = volume.preexisting ? undefined : false;
      const fresh = { toldAttached: known, toldStaged: known, staged: known, t: volume.firstSeenAt };
      const lifecycle = lifecycles.get(placement) ?? { ...fresh, stagedAt: Infinity, published: new Set() };
      lifecycles.set(placement, lifecycle);
      // The calls for one handle are spread over all the PersistentVolumes that have it.
      const hasTwin = driverOf(world, volume) !== undefined && withSameHandle(world, volume).length > 1;
      const [controllerGap, nodeGap] = (['controller', 'node'] as const).map(
        (role) => hasTwin || callsMissedUntil(world, volume, node, role) >= lifecycle.t,
      );
      if (controllerGap || nodeGap) lifecycle.toldAttached = undefined;
      if (nodeGap) Object.assign(lifecycle, { toldStaged: undefined, staged: undefined, published: new Set() });
      // A power cut or an administrator can take the mounts away without the driver.
      if ((mounts.size === 0 && unmountedAt > lifecycle.stagedAt) || node.conditions.until('node-off') > lifecycle.t)
        Object.assign(lifecycle, { staged: false, stagedAt: Infinity, published: new Set() });
      lifecycle.t = world.now;
      return lifecycle;
    }

    function onCall(call: Call, volume: VolumeState): void {
      const { method } = call;
      const node = world.node(call.node);
      const subject = { volumes: [volume], nodes: [node] };
      const placement = world.placement(volume, node);
      const what = `${method} for pv/${volume.name} on ${node.name}`;
      const other = overlapOf(call, placement);
      if (other) {
        const message = `${what} came while ${other.method} was under way`;
        report.violated({ clause: 'overlapped', subject, message, needs: ['call', 'daemon'] });
      }
      const lifecycle = lifecycleOf(volume, placement);
      const rule = call.stage === 'begin' ? ruleFor(method, stepsOf(world, call, placement)) : undefined;
      const isBroken = rule?.isBroken(lifecycle);
      advance(lifecycle, call);
      if (!rule || isBroken === false) return;
      if (isBroken === undefined)
        return report.unchecked(subject, 'the order of CSI calls, for a volume whose earlier calls were not seen');
      report.violated({ clause: method, subject, message: `${what} came ${rule.problem}`, needs: rule.needs });
    }

    return {
      judges: { volume: hasCalls },
      on: {
        call(event) {
          if (event.volume !== undefined) onCall(event, world.volume(event.volume));
        },
        mount(event) {
          const volume = world.node(event.node).mounts.get(event.id)?.volume;
          if (volume?.record?.plugin === 'csi' && !hasCalls(volume))
            report.unchecked(
              { volumes: [volume] },
              "the order of CSI calls, for drivers other than the harness's own and --driver's",
            );
        },
      },
    };
  },
};

const not = (value: boolean | undefined) => (value === undefined ? undefined : !value);

/** A driver can be attached in Kubernetes' eyes and never be called for it, or have the call and not be asked. */
function stepsOf(world: World, { driver, node }: Call, { wasListed = false }: Placement): Steps {
  if (driver === undefined) return { attaches: true, stages: true };
  const attaches = pluginsOf(world, driver, 'controller').findLast((each) => each.attaches !== undefined)?.attaches;
  return { attaches: wasListed && attaches, stages: nodePluginOf(world, node, driver)?.stages };
}

interface Rule {
  problem: string;
  needs?: Source[];
  isBroken(lifecycle: Lifecycle): boolean | undefined;
}

const UNKNOWN: Rule = { problem: '', isBroken: () => undefined };
const ATTACHED: Rule = { problem: 'while it was not attached', isBroken: ({ toldAttached }) => not(toldAttached) };
const STAGED: Rule = {
  problem: 'with no successful NodeStageVolume since the last unstage',
  isBroken: ({ toldStaged }) => not(toldStaged),
};
const UNPUBLISHED: Rule = {
  problem: 'while it was still published to a pod',
  needs: ['call', 'mount'],
  isBroken: ({ published }) => published.size > 0,
};
const UNSTAGED: Rule = {
  problem: 'while it was still staged',
  needs: ['call', 'mount'],
  isBroken: ({ staged }) => staged,
};

/** Without a stage, the publish stands next to the attach. */
function ruleFor(method: string, { attaches, stages }: Steps): Rule | undefined {
  const attached = attaches === undefined ? UNKNOWN : attaches ? ATTACHED : undefined;
  if (method === 'NodeStageVolume') return attached;
  if (method === 'NodeUnstageVolume') return UNPUBLISHED;
  if (method === 'NodePublishVolume') return stages === undefined ? UNKNOWN : stages ? STAGED : attached;
  if (method !== 'ControllerUnpublishVolume') return undefined;
  return stages === undefined ? UNKNOWN : stages ? UNSTAGED : UNPUBLISHED;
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
  if (method === 'NodePublishVolume' && lifecycle.stagedAt === Infinity) lifecycle.stagedAt = t;
  if (method === 'NodeUnpublishVolume') lifecycle.published.delete(pod);
}
