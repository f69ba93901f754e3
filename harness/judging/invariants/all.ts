import { cleanDeleteIsQuiet } from './clean-delete-is-quiet.ts';
import { daemonsStayUp } from './daemons-stay-up.ts';
import { deletionHasACause } from './deletion-has-a-cause.ts';
import { gracePeriodHonoured } from './grace-period-honoured.ts';
import { inUseCoversMounts } from './in-use-covers-mounts.ts';
import { namespaceLeavesTerminating } from './namespace-leaves-terminating.ts';
import { noUnmountUnderContainer } from './no-unmount-under-container.ts';
import { noUpwardDrift } from './no-upward-drift.ts';
import { nothingOutlivesPod } from './nothing-outlives-pod.ts';
import { podLeavesTerminating } from './pod-leaves-terminating.ts';
import { rwoSingleAttach } from './rwo-single-attach.ts';
import { rwoSingleMount } from './rwo-single-mount.ts';
import { singlePodInstance } from './single-pod-instance.ts';
import { stageBeforePublish } from './stage-before-publish.ts';
import { statusTellsTruth } from './status-tells-truth.ts';
import { volumeMoves } from './volume-moves.ts';
import type { Invariant } from './invariant.ts';

export const INVARIANTS: readonly Invariant[] = [
  rwoSingleAttach,
  rwoSingleMount,
  inUseCoversMounts,
  noUnmountUnderContainer,
  singlePodInstance,
  stageBeforePublish,
  gracePeriodHonoured,
  statusTellsTruth,
  deletionHasACause,
  cleanDeleteIsQuiet,
  podLeavesTerminating,
  namespaceLeavesTerminating,
  volumeMoves,
  nothingOutlivesPod,
  daemonsStayUp,
  noUpwardDrift,
];
