// What differs between releases, for the invariants. A release newer than any named here keeps the newest behaviour.
import { atLeast } from './version.ts';

const SINCE = {
  /**
   * The pod workers own termination. Before, deletion waited for dead containers to be collected, and the kubelet
   * showed a removed container as waiting, which put a terminating pod back in Pending.
   */
  podWorkersOwnTermination: '1.22',
  /** Sidecars are stopped after the main containers, last first. */
  sidecarsStopLast: '1.29',
} as const;

export const promises = (version: string, promise: keyof typeof SINCE): boolean => atLeast(version, SINCE[promise]);
