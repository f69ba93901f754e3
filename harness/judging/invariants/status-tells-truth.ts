// A pod's status agrees with the kernel and the runtime, and does not go back on what it has said.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#pod-phase
import { manifestsOf } from '../world/manifests.ts';
import { owedByPods } from '../world/owing-pods.ts';
import { podLabel } from '../world/queries.ts';
import type { PodState } from '../world/state.ts';
import { KUBELETS_PROGRESS, type Invariant } from './invariant.ts';
import { followAddresses } from './shown-address.ts';
import { untrueExits } from './shown-exits.ts';
import { erasures } from './shown-losses.ts';
import { runningUninitialized, untruePhase } from './shown-phase.ts';
import { onceStopped } from './shown-remains.ts';
import { againstKernel, suspectWaiting } from './shown-state.ts';
import { untrueTimes } from './shown-times.ts';
import { Suspicions } from './suspicions.ts';

export const statusTellsTruth: Invariant = {
  promise: "A pod's status agrees with its containers, and its phase never goes back.",
  needs: KUBELETS_PROGRESS,
  needsSince: (pod) => pod.firstSeenAt,
  watch(world, report) {
    const suspicions = new Suspicions(world);
    const untrueAddress = followAddresses();
    const owed = owedByPods(world, function* (pod) {
      if (pod.goneAt !== undefined || !pod.record) return;
      yield* againstKernel(world, pod, pod.record);
      yield* onceStopped(world, pod, pod.record);
    });
    return {
      judges: {
        pod: ({ record, previous }) => previous !== undefined && record!.containers.some(({ state }) => state),
      },
      on: {
        pod(event) {
          if (event.unseen) return;
          const pod = world.pod(event.pod.mirrorOf ?? event.pod.uid);
          if (pod.record !== event.pod || mayShowSuccessor(pod)) return;
          const untruths = [
            ...untruePhase(world, pod, event.pod),
            ...runningUninitialized(pod, event.pod),
            ...untrueAddress(pod, event.pod),
            ...untrueExits(world, pod, event.pod),
            ...untrueTimes(pod, event.pod),
            ...erasures(world, pod, event.pod),
          ];
          for (const { clause, text, needs, container, isUnchecked, unless } of untruths) {
            const subject = { pods: [pod], container };
            const finding = { clause, needs, subject, message: `${podLabel(pod)} ${text}` };
            if (isUnchecked) report.unchecked(subject, text);
            else if (unless) suspicions.add(() => !unless() && finding);
            else report.violated(finding);
          }
          suspectWaiting(pod, event.pod, suspicions);
        },
      },
      obligations: () => [...owed(), ...suspicions.obligations()],
    };
  },
};

/** The kubelet finds a mirror by its name, so until it replaces one it may write the next static pod's status there. */
const mayShowSuccessor = (pod: PodState): boolean =>
  pod.endings.some(({ cause }) => cause === 'manifest') && manifestsOf(pod).length > 0;
