// What differs between releases. A release newer than any named here keeps the newest behaviour.
import { atLeast } from './version.ts';

const SINCE = {
  /**
   * The pod workers own termination. Before, deletion waited for dead containers to be collected, and the kubelet
   * showed a removed container as waiting, which put a terminating pod back in Pending.
   */
  podWorkersOwnTermination: '1.22',
  /** A pod that is disrupted gets the DisruptionTarget condition (KEP-3329). */
  disruptionsAreMarked: '1.26',
  /** A deleted pod is given a terminal phase before it goes (kubernetes#115331). */
  deletedPodsFinish: '1.27',
  /** Sidecars are stopped after the main containers, last first. */
  sidecarsStopLast: '1.29',
  /** The out-of-service taint has a node's terminating pods collected (KEP-2268). */
  outOfServiceCollects: '1.26',
  /** A Job's back-off puts off only its next pod. */
  jobSyncsDuringBackoff: '1.28',
  /** A Job times its back-off from its pods' ends. Before, it was its queue's, and any other news cut it short. */
  jobTimesBackoff: '1.27',
  /** A Job counts each pod once, by a finalizer, and so does not forget one that has gone (KEP-2307). */
  jobsTrackPods: '1.26',
  /** A budget's empty selector covers its whole namespace. In v1beta1 it covered nothing. */
  emptySelectorCoversAll: '1.21',
  /** A lifecycle hook may be a sleep. */
  sleepHooks: '1.30',
} as const;

export const promises = (version: string, promise: keyof typeof SINCE): boolean => atLeast(version, SINCE[promise]);

/** The audit log may leave out the options of a delete that names no apiVersion, as kubectl's do (kubernetes#110110). */
export const auditLosesOptions = (version: string): boolean => atLeast(version, '1.22') && !atLeast(version, '1.25');

/** Until kubernetes#108366, the pod workers turned to a pod that had finished only at its next periodic sync. */
export const awaitsResync = (version: string): boolean => atLeast(version, '1.22') && !atLeast(version, '1.24');
