// What another's driver has done to each volume on each node, by its own answers. Part of driver-follows-spec.
import { callsMissedUntil } from '../world/drivers.ts';
import { withSameHandle } from '../world/queries.ts';
import type { Call, Placement, PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';

/** Each step of a volume's set-up, by the call that takes it and the one that undoes it. */
const STEPS = [
  { take: 'ControllerPublishVolume', undo: 'ControllerUnpublishVolume', role: 'controller' },
  { take: 'NodeStageVolume', undo: 'NodeUnstageVolume', role: 'node' },
  { take: 'NodePublishVolume', undo: 'NodeUnpublishVolume', role: 'node' },
] as const;

export interface StepState {
  /** The driver's last success at it, either way, unless a call for the opposite has reached the driver since. */
  settledBy?: Call;
  /** No call to take it has ever reached the driver. */
  isUntouched: boolean;
  /** The driver made the path, which a kubelet before 1.20 makes for it. */
  madePath?: boolean;
}

export const undoes = (method: string): boolean => STEPS.some(({ undo }) => undo === method);

export class DriverSteps {
  readonly #world: World;
  readonly #states = new WeakMap<Placement, Map<string, StepState & { pod?: string }>>();
  readonly #inline = new WeakMap<PodState, Map<string | undefined, StepState>>();

  constructor(world: World) {
    this.#world = world;
  }

  /** The step that this method takes or undoes, as it stands. A publish is a step for each pod. */
  of(volume: VolumeState, placement: Placement, method: string, pod?: string): StepState | undefined {
    const world = this.#world;
    const step = STEPS.find(({ take, undo }) => method === take || method === undo);
    if (!step) return undefined;
    const states = this.#states.get(placement) ?? new Map<string, StepState & { pod?: string }>();
    this.#states.set(placement, states);
    for (const [key, each] of states) if (each.pod !== undefined && !world.pods.has(each.pod)) states.delete(key);
    const key = `${step.take}/${pod}`;
    const state = states.get(key) ?? { pod, isUntouched: !volume.preexisting };
    states.set(key, state);
    const hasTwin = withSameHandle(world, volume).length > 1;
    const missedUntil = hasTwin ? Infinity : callsMissedUntil(world, volume, placement.node, step.role);
    if (missedUntil >= volume.firstSeenAt) state.isUntouched = false;
    // On a node, the path's state shows whether a call was missed.
    if ((hasTwin || step.role === 'controller') && missedUntil >= (state.settledBy?.t ?? Infinity))
      state.settledBy = undefined;
    return state;
  }

  /** An inline volume has no PersistentVolume, and its publish is its only step. That may have been missed. */
  ofInline(pod: PodState, handle: string | undefined): StepState {
    const states = this.#inline.get(pod) ?? new Map<string | undefined, StepState>();
    const state = states.get(handle) ?? { isUntouched: false };
    this.#inline.set(pod, states.set(handle, state));
    return state;
  }

  hasInline(pod: PodState): boolean {
    return this.#inline.has(pod);
  }
}

/** Takes the end of a call in. */
export function advance(state: StepState, call: Call): void {
  const { method, answered, effect, before } = call;
  // A rule answered in the driver's place.
  if (answered === undefined && effect === false) return;
  if (!undoes(method)) state.isUntouched = false;
  if (!undoes(method) && before === 'absent') state.madePath = true;
  if (answered === 'OK') state.settledBy = call;
  else if (state.settledBy?.method !== method || answered === undefined) state.settledBy = undefined;
}
