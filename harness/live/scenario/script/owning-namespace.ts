import type { PodState } from '../../../judging/world/state.ts';
import type { RunningScript } from './running-script.ts';

/** What pods, controllers and volumes need of the namespace that they are made in. */
export interface OwningNamespace {
  /** @internal */
  readonly script: RunningScript;
  readonly name: string;
  readonly everyPod: Set<PodState>;
  readonly beforeEmptying: (() => Promise<unknown>)[];
  made(): Promise<void>;
  readyFor(shape: { tolerance?: number }): Promise<void>;
}
