// No container starts for a pod that has ended or whose grace has passed, nor again against its restart policy or back-off.
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-policy
// https://kubernetes.io/docs/concepts/workloads/pods/init-containers/#pod-restart-reasons
import type { ContainerRecord } from '../../history/records.ts';
import { HOUSEKEEPING, SECOND, WATCH_RECOVERY } from '../kubernetes/timers.ts';
import { CAUSES, isKubeletsDecision } from '../world/endings.ts';
import { apiLostUntil, deletedAt, hasRun, isFull, podLabel, restartsAfter } from '../world/queries.ts';
import type { ContainerState, NodeState, PodState } from '../world/state.ts';
import { API_LAG, LONGEST_OBSERVER_DELAY } from '../world/tolerances.ts';
import type { World } from '../world/world.ts';
import { KUBELETS_PROGRESS, seconds, type Invariant } from './invariant.ts';
import { needlessSandbox } from './needless-sandbox.ts';
import { followBackOffs } from './restart-back-off.ts';

/** For the kubelet to hear of an end, and for a start that was all but asked for. */
const NOTICE = API_LAG + HOUSEKEEPING;

interface End {
  clause: string;
  t: number;
  what: string;
}

/** The latest run of a container that has been heard of. */
interface Run {
  id: string;
  seenAt: number;
  earlier: Set<string>;
  exitCode?: number;
}

export const endedStaysEnded: Invariant = {
  promise: 'Nothing starts for a pod that has ended, and no container is restarted against its policy.',
  needs: KUBELETS_PROGRESS,
  watch(world, report) {
    const runs = new WeakMap<PodState, Map<string, Run>>();
    const earlyRestarts = followBackOffs();

    function noteRun(pod: PodState, spec: ContainerRecord, id: string, exitCode?: number): void {
      if (policyOf(pod, spec) === 'Always') return;
      const byName = runs.get(pod) ?? new Map<string, Run>();
      const last = byName.get(spec.name);
      if (last?.id === id) return void (last.exitCode ??= exitCode);
      if (last?.earlier.has(id)) return;
      const earlier = new Set(last ? [...last.earlier, last.id].slice(-8) : []);
      runs.set(pod, byName.set(spec.name, { id, seenAt: world.now, earlier, exitCode }));
      const why = last && whyFinal(pod, spec, last);
      if (!why) return;
      const message = `container ${spec.name} of ${podLabel(pod)} ran again, although ${why}`;
      const container = pod.containers.find((each) => each.id === id);
      report.violated({ clause: 'restarted', subject: { pods: [pod], container }, message, needs: ['pod', 'call'] });
    }

    return {
      judges: { pod: (pod) => hasRun(pod) && (pod.deletions.length > 0 || pod.progress.finishedAt < Infinity) },
      on: {
        pod(event) {
          const pod = world.pod(event.pod.mirrorOf ?? event.pod.uid);
          for (const finding of earlyRestarts(pod, event.pod)) report.violated(finding);
          for (const spec of event.pod.containers) {
            const { id, exitCode, reason, lastState } = spec;
            const last = runs.get(pod)?.get(spec.name);
            if (lastState?.id && (!last || last.id === lastState.id))
              noteRun(pod, spec, lastState.id, lastState.exitCode);
            // The node may have shown a later run already.
            const isOlder = pod.started.slice(0, Math.max(0, pod.started.indexOf(last?.id ?? ''))).includes(id ?? '');
            if (id && !isOlder && reason !== 'ContainerStatusUnknown') noteRun(pod, spec, id, exitCode);
          }
        },
        container(event) {
          if (event.gone) return;
          const container = world.node(event.node).containers.get(event.id);
          const spec = container && (container.spec ?? ephemeralSpec(container));
          if (spec) noteRun(container.pod, spec, container.id);
        },
        call(event) {
          const needless = needlessSandbox(world, event);
          if (needless) report.violated(needless);
          if (event.method !== 'StartContainer' || event.stage !== 'end') return;
          const pod = world.pods.get(event.pod ?? '');
          const asked = pod?.calls.get('StartContainer')?.begun;
          if (!pod?.record || pod.record.mirrorOf || asked?.id !== event.id || !(event.effect ?? event.code === 'OK'))
            return;
          const end = endsOf(world, pod, world.node(event.node), event.container).find(({ t }) => asked.t > t + NOTICE);
          if (!end) return;
          const starved = Math.min(world.starvation.since(end.t, asked.t), LONGEST_OBSERVER_DELAY);
          report.violated({
            clause: end.clause,
            subject: { pods: [pod] },
            doubt: asked.t <= end.t + NOTICE + starved ? 'on a starved host' : undefined,
            message: `a container of ${podLabel(pod)} was started ${seconds(asked.t - end.t)} after ${end.what}`,
          });
        },
      },
    };
  },
};

function endsOf(world: World, pod: PodState, node: NodeState, started: string | undefined): End[] {
  const { deletions, endings, progress, record } = pod;
  const ends: End[] = endings
    .filter((ending) => isKubeletsDecision(ending) && ending.kubelet === node.kubelet)
    .map(({ t, cause }) => ({
      clause: 'after-grace',
      t: t + record!.grace * SECOND,
      what: `the grace of ${CAUSES[cause]}`,
    }));
  const [first] = deletions;
  const finished = { clause: 'after-end', t: progress.finishedAt, what: `it was ${record!.phase}` };
  if (!first) return [finished, ...ends];

  // A kubelet that was cut off or frozen has yet to hear of the deletion.
  if (apiLostUntil(world, node) + WATCH_RECOVERY >= world.now) return ends;
  const isNewKubelet = node.kubeletRestartedAt > first.t;
  const heardAt = isNewKubelet ? -Infinity : node.conditions.until('kubelet-down');
  const passedAt = Math.min(...deletions.map(({ t, graceMs }) => Math.max(t, first.t + graceMs)));
  ends.push(finished, { clause: 'after-grace', t: passedAt, what: 'its grace had passed' });
  const hasBegun = isNewKubelet || pod.containers.some(({ firstStop }) => firstStop && firstStop.t >= deletedAt(pod));
  const role = pod.containers.find(({ id }) => id === started)?.spec?.role;
  const mayBeSidecar = role ? role === 'sidecar' : record!.containers.some((each) => each.role === 'sidecar');
  if (hasBegun && !mayBeSidecar) ends.push({ clause: 'while-terminating', t: first.t, what: 'its deletion' });
  return ends.map((end) => ({ ...end, t: Math.max(end.t, heardAt) }));
}

/** Whatever its pod's policy, it is never restarted. */
function ephemeralSpec({ pod, name }: ContainerState): ContainerRecord | undefined {
  const isEphemeral = name !== undefined && pod.record?.containers.every((each) => each.name !== name);
  return isEphemeral ? { name, role: 'main', restartPolicy: 'Never' } : undefined;
}

function policyOf({ record }: PodState, { role, restartPolicy, restartRules, restartsOn }: ContainerRecord): string {
  // The same static pod may be declared again.
  const isFree = role === 'sidecar' || (restartRules && !restartsOn) || record!.mirrorOf || !isFull(record!);
  if (isFree || record!.containers.some(({ restartsAll }) => restartsAll)) return 'Always';
  const policy = restartPolicy ?? record!.restartPolicy;
  return role === 'init' && policy === 'Always' ? 'OnFailure' : policy;
}

function whyFinal(pod: PodState, spec: ContainerRecord, { id, seenAt, exitCode }: Run): string | undefined {
  const since = (t = -Infinity) => t >= seenAt - API_LAG;
  const wasChanged = pod.endings.some(({ cause, container }) => cause === 'changed' && container === spec.name);
  const isNewSandbox = spec.role === 'init' && pod.containers.filter(({ name }) => name === undefined).length !== 1;
  if (wasChanged || isNewSandbox || since(pod.misinformedAt) || since(pod.node?.misinformedAt)) return undefined;
  if (policyOf(pod, spec) === 'Never' && !spec.restartRules) return 'its restart policy is Never';
  // One that is stopped for a probe is restarted, however it exits.
  if (pod.containers.some((each) => each.id === id && each.firstStop)) return undefined;
  const code = pod.progress.runs.get(id)?.exits.at(-1)?.exitCode ?? exitCode;
  if (code === undefined || restartsAfter(pod.record!, spec, code)) return undefined;
  return spec.restartRules ? `none of its rules is for exit code ${code}` : 'it had succeeded';
}
