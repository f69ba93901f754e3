// Another's CSI driver keeps its side of the specification.
// https://github.com/container-storage-interface/spec/blob/master/spec.md#rpc-interface
//
// Only the driver's own answer to an unchanged request counts, so that nothing a rule did is put down to it.
import type { PathState } from '../../history/events.ts';
import { isFinalError } from '../kubernetes/csi-codes.ts';
import { CSI_CALL_TIMEOUT, STATUS_PERIOD } from '../kubernetes/timers.ts';
import { apiLostUntil, mountsOf, podLabel, releasable } from '../world/queries.ts';
import type { Call, Placement, PodState, VolumeState } from '../world/state.ts';
import type { World } from '../world/world.ts';
import { crashOf } from './driver-crashes.ts';
import { leakedVolumes } from './driver-leaks.ts';
import { provisioningCheck } from './driver-provisioning.ts';
import { advance, DriverSteps, type StepState, undoes } from './driver-steps.ts';
import { passingFault, together, type DriverFault, type Invariant } from './invariant.ts';

/** These would be the answer whatever the volume's state. */
const NOT_OF_THE_STATE = ['PermissionDenied', 'Unauthenticated', 'Unimplemented'];

/** The end of a call that the driver answered. */
interface Answer {
  call: Call;
  /** Some pod on the node has the volume mounted. */
  isPublished: boolean;
  /** As it stood before. */
  step: StepState;
  /** A final error that nothing around the driver accounts for. */
  isRefusal: boolean;
}

interface Clause {
  leaves: DriverFault['leaves'];
  problem: (answer: Answer) => string | false;
}

const isMounted = (state: PathState | undefined): state is number => typeof state === 'number';
const succeeded = ({ method, answered }: Call, at: string): boolean => method === at && answered === 'OK';
const mountsIn = (state: PathState | undefined): number => (isMounted(state) ? state : 0);

/** The call asks for what the driver's last success did, and the path is as that left it. */
const isRepeat = ({ call, step: { settledBy } }: Answer): boolean =>
  settledBy?.method === call.method && mountsIn(settledBy.after) === mountsIn(call.before);

const CLAUSES: Record<string, Clause> = {
  // "This RPC MUST undo the work by the corresponding NodeStageVolume." It may come only after the last unpublish.
  'unstage-left-mount': {
    leaves: 'a mount',
    problem: ({ call, isPublished }) =>
      succeeded(call, 'NodeUnstageVolume') &&
      isMounted(call.after) &&
      !isPublished &&
      'answered OK and left the staging path mounted',
  },
  'unpublish-left-mount': {
    leaves: 'a mount',
    problem: ({ call }) =>
      succeeded(call, 'NodeUnpublishVolume') && isMounted(call.after) && 'answered OK and left the target mounted',
  },
  // "The SP MUST delete the file or directory it created at this path."
  'unpublish-left-target': {
    leaves: 'nothing',
    problem: ({ call, step }) =>
      succeeded(call, 'NodeUnpublishVolume') &&
      step.madePath === true &&
      (call.after === 'empty' || call.after === 'filled') &&
      'answered OK and left the target path, which it had made',
  },
  // "The SP SHALL place the mounted directory at target_path", or the block device.
  'publish-mounted-nothing': {
    leaves: 'no volume',
    problem: ({ call }) =>
      succeeded(call, 'NodePublishVolume') &&
      (call.after === 'absent' || call.after === 'empty') &&
      'answered OK with nothing at the target',
  },
  // Kubernetes undoes nothing after such a code.
  'final-error-left-mount': {
    leaves: 'a mount',
    problem: ({ call: { method, answered, before, after } }) =>
      !undoes(method) &&
      isFinalError(answered) &&
      !isMounted(before) &&
      isMounted(after) &&
      `mounted the volume and then answered ${answered}, which says that it did not`,
  },
  // "This operation MUST be idempotent", and "MUST reply 0 OK" where there is nothing to do.
  'not-idempotent': {
    leaves: 'a failing call',
    problem(answer) {
      const { call, step, isRefusal } = answer;
      if (isRefusal && isRepeat(answer)) return `answered ${call.answered} when it was repeated after a success`;
      const isNeedless = undoes(call.method) && step.isUntouched && !isMounted(call.before);
      return isRefusal && isNeedless && `answered ${call.answered} when there was nothing to undo`;
    },
  },
  'mounted-again': {
    leaves: 'a mount',
    problem: (answer) =>
      answer.call.answered === 'OK' &&
      isRepeat(answer) &&
      isMounted(answer.call.before) &&
      mountsIn(answer.call.after) > answer.call.before &&
      'mounted the volume once more when it was repeated',
  },
  // A driver may so refuse a kind of volume, but must be able to undo what it did.
  unimplemented: {
    leaves: 'a failing call',
    problem: ({ call }) => call.answered === 'Unimplemented' && undoes(call.method) && 'is not implemented',
  },
};

export const driverFollowsSpec: Invariant = {
  promise: 'A CSI driver does what it answers that it has done, and can be asked the same again.',
  needs: ['call'],
  watch(world, report) {
    const steps = new DriverSteps(world);
    const leaks = leakedVolumes(world);
    const provisioningProblem = provisioningCheck();
    /** The driver has succeeded with these, so it cannot say that they do not exist. */
    const served = new WeakSet<VolumeState>();

    /** By the call's id. The end of a call is lost with its agent, so old ones are dropped. */
    const begunAt = new Map<string, number>();

    /** With no `volume`, it is an inline one of the call's pod. */
    function violated(clause: string, call: Call, problem: string, leaves: Clause['leaves'], volume?: VolumeState) {
      const node = world.node(call.node);
      const pod = world.pods.get(call.pod ?? '');
      const words = call.message && call.code === call.answered && call.code !== 'OK' ? ` (${call.message})` : '';
      const label = volume ? `pv/${volume.name}` : `an inline volume of ${podLabel(pod!)}`;
      (volume ?? pod!).timeline.add(call.t, node.name, `the driver's ${call.method} ${problem}`);
      report.violated({
        clause,
        subject: { volumes: volume ? [volume] : [], nodes: [node], ...(pod && { pods: [pod] }) },
        message: `${call.method} for ${label} on ${node.name} ${problem}${words}`,
        driverFault: {
          driver: call.driver!,
          leaves,
          stands: () => (volume ? stands(leaves, call, world.placement(volume, node)) : standsInline(leaves, pod!)),
        },
      });
    }

    function judge(answer: Answer, volume?: VolumeState): void {
      for (const [clause, { problem, leaves }] of answer.call.answered ? Object.entries(CLAUSES) : []) {
        const found = problem(answer);
        if (found) violated(clause, answer.call, found, leaves, volume);
      }
    }

    /** Such a volume goes with its unpublish, and so may well be NotFound. */
    function onInlineEnd(call: Call, pod: PodState, isOwnError: boolean): void {
      const step = steps.ofInline(pod, call.handle);
      judge({ call, step, isPublished: true, isRefusal: isOwnError && call.answered !== 'NotFound' });
      advance(step, call);
    }

    function onEnd(call: Call, volume: VolumeState, isOwnError: boolean): void {
      const placement = world.placement(volume, world.node(call.node));
      const step = steps.of(volume, placement, call.method, call.pod);
      if (!step) return;
      const mayBeGone = !served.has(volume) || placement.node.isGone || volume.record?.phase !== 'Bound';
      const isRefusal = isOwnError && !(call.answered === 'NotFound' && mayBeGone);
      judge({ call, step, isRefusal, isPublished: [...placement.mounts].some(({ of }) => of) }, volume);
      // A stage need not mount anything. But one that did not, and whose bare folder is then published, has failed.
      const stage = steps.of(volume, placement, 'NodeStageVolume')!.settledBy;
      if (stage && succeeded(call, 'NodePublishVolume') && publishesBareFolder(stage, call, placement)) {
        const problem = "answered OK with nothing mounted, so that a pod was given the node's own disk";
        violated('stage-mounted-nothing', stage, problem, 'no volume', volume);
      }
      advance(step, call);
      if (call.answered === 'OK') served.add(volume);
    }

    return {
      judges: { volume: (volume) => served.has(volume), pod: (pod) => steps.hasInline(pod) },
      obligations: leaks.obligations,
      on: together(leaks.on, {
        exit(event) {
          const crash = crashOf(world, event);
          if (crash) report.violated(crash);
        },
        call(call) {
          if (call.stage === 'caught' || call.driver === undefined) return;
          for (const [id, t] of begunAt) if (call.t - t > CSI_CALL_TIMEOUT) begunAt.delete(id);
          if (call.stage === 'begin') return void begunAt.set(call.id, call.t);
          const isOwnError = refuses(world, call, begunAt.get(call.id) ?? call.t - CSI_CALL_TIMEOUT);
          begunAt.delete(call.id);
          if (call.volume !== undefined) return onEnd(call, world.volume(call.volume), isOwnError);
          const pod = world.pods.get(call.pod ?? '');
          if (pod && /^Node(Unp|P)ublishVolume$/.test(call.method)) return onInlineEnd(call, pod, isOwnError);
          if (call.method !== 'CreateVolume' && call.method !== 'DeleteVolume') return;
          const problem = provisioningProblem(call, isOwnError);
          if (!problem) return;
          const uniqueName = `kubernetes.io/csi/${call.driver}^${call.handle}`;
          const volumes = [...world.volumes.values()].filter(({ record }) => record?.uniqueName === uniqueName);
          report.violated({
            clause: 'not-idempotent',
            subject: { volumes, nodes: [world.node(call.node)] },
            message: `${call.method} ${problem}`,
            driverFault: passingFault(call.driver),
          });
        },
      }),
    };
  },
};

/** A driver may need the API server, its own controller or a server on any node, and is not to blame while it lacks one. */
function refuses(world: World, { answered, driver = '' }: Call, begunAt: number): boolean {
  if (!isFinalError(answered) || NOT_OF_THE_STATE.includes(answered!)) return false;
  const awayUntil = world.drivers.get(driver)?.conditions.until('controller-away') ?? -Infinity;
  const lostUntil = [...world.nodes.values()]
    .filter(({ isGone }) => !isGone)
    .map((node) => Math.max(apiLostUntil(world, node), node.conditions.until('node-off')) + STATUS_PERIOD);
  return Math.max(awayUntil, ...lostUntil) < begunAt;
}

const publishesBareFolder = (stage: Call, { pod }: Call, { mounts }: Placement): boolean =>
  succeeded(stage, 'NodeStageVolume') &&
  stage.after === 'empty' &&
  [...mounts].some(({ of, root }) => of?.primary && of.pod === pod && root?.endsWith('/globalmount'));

function stands(leaves: Clause['leaves'], call: Call, placement: Placement): boolean {
  if (leaves === 'a failing call') return isFinalError(placement.calls.get(call.method)?.answered);
  if (leaves !== 'a mount') return leaves === 'no volume';
  // Once Kubernetes has had the volume set up again, it knows of the mount.
  const again = placement.calls.get(call.pod === undefined ? 'NodeStageVolume' : 'NodePublishVolume');
  if (again && again.t > call.t && again.code === 'OK' && again.pod === call.pod) return false;
  return releasable(placement).some(({ of, since }) => since <= call.t && of?.pod === call.pod);
}

const standsInline = (leaves: Clause['leaves'], pod: PodState): boolean =>
  leaves === 'a mount'
    ? mountsOf(pod).some(({ path }) => path.includes('~csi/'))
    : leaves === 'a failing call' && isFinalError(pod.calls.get('NodeUnpublishVolume')?.ended?.answered);
