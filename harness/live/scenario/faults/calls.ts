// Faults inside CRI, CSI and CNI calls.
import type { CallAction, CallRule, CniRule } from '../../../agent/protocol.ts';
import { nodeIdOf } from '../../../judging/world/drivers.ts';
import { failedTeardownIn } from '../../../judging/world/failed-teardowns.ts';
import type { Call } from '../../../judging/world/state.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';
import { isControllerCall } from '../script/attacher.ts';
import { skipUnlessAble } from '../script/driver.ts';
import type { Volume } from '../storage/volume.ts';
import { lasting, type Fault, type Injection } from './definition.ts';
import { type Fields, warnOfUnknownFields } from '../script/unknown-fields.ts';

const STOPS = ['StopContainer', 'StopPodSandbox'];
const UNMOUNTS = ['NodeUnpublishVolume', 'NodeUnstageVolume'];
const UNAVAILABLE = { do: 'answer', code: 'Unavailable' } as const;

const HANDLE = /^kubernetes\.io\/csi\/[^^]+\^(.*)$/s;

type Named = CniRule['pod'];

export interface CallFaultOptions extends Pick<CallRule, 'times' | 'following'> {
  /** Such as `StopContainer`, `NodeStageVolume` or `ControllerUnpublishVolume`. */
  methods: string[];
  /** A pod, or the namespace and name of one that is yet to be made. With no pod or volume, all of the node's calls are caught. */
  pod?: Named;
  volume?: Volume;
  /** Before the call takes effect, unless this says `after`. */
  when?: CallRule['when'];
  action: CallAction;
  /** Otherwise a rule that is healed without having caught a call leaves the result inconclusive. */
  mayCatchNothing?: boolean;
}

const FIELDS: Fields<CallFaultOptions> = {
  methods: true,
  pod: true,
  volume: true,
  when: true,
  action: true,
  times: true,
  following: true,
  mayCatchNothing: true,
};

export interface CallFault extends Fault {
  /** That many calls have been caught: answered, or for a hold or a delay, stopped. Healing lets held calls go on. */
  caught(times?: number): Promise<void>;
}

export const catchCalls = lasting({
  summary: "Answers, delays, holds or rewrites a node's CRI or CSI calls, or only those for one pod or volume.",
  recordedAs: 'catch-calls',
  reach: 'node',
  parameters: ['node', 'options'],
  plan(script, node: ClusterNode, options: CallFaultOptions) {
    warnOfUnknownFields('faults.catchCalls', options, FIELDS);
    const { recording, attacher, driver } = script.observed;
    const { pod, volume, when = 'before', mayCatchNothing, ...rest } = options;
    const { methods, action } = rest;
    const forController = methods.filter(isForController).length;
    if (
      forController > 0 &&
      (forController < methods.length || (!driver && (action.do === 'rewrite' || rest.following)))
    ) {
      throw new Error('Attach and detach calls need a rule of their own, with no `rewrite` and no `following`');
    }
    if (methods.every((method) => /^Node(Unstage|Stage)Volume$/.test(method))) skipUnlessAble(driver, ['stage']);
    if (methods.every(isAttachment)) skipUnlessAble(driver, ['controllerPublish']);
    else if (forController > 0) skipUnlessAble(driver, ['controller']);
    const verb = action.do === 'answer' ? `answer ${action.code} to` : action.do;
    const uid = pod && script.world.podsByName.get(`${pod.namespace}/${pod.name}`)?.at(-1)?.uid;
    const handle = driver && HANDLE.exec(volume?.state.record?.uniqueName ?? '')?.[1];
    const rule = {
      ...rest,
      when,
      volume: volume?.name,
      handle,
      pod: pod && { namespace: pod.namespace, name: pod.name, uid: driver && uid },
    };
    async function act(id: string) {
      if (forController === 0) return recording.agent(node.name).arm({ id, ...rule });
      if (!driver) return attacher.arm(node.name, { id, ...rule });
      const nodeId = methods.every(isAttachment) ? nodeIdOf(script.world, node.name, driver.name) : undefined;
      // The controller may move.
      await Promise.all(runningNodes(script).map((name) => recording.agent(name).arm({ id, ...rule, nodeId })));
    }
    return countingCalls(script, (call, id) => call.stage === 'caught' && call.rule === id, {
      node,
      // An attach or a detach names no pod, so a pod does not narrow a rule for those.
      reach: volume ? 'volume' : pod && forController === 0 ? 'pod' : 'node',
      pod: uid,
      volume: volume?.name,
      detail: `${verb} ${methods.join(' and ')}${when === 'after' ? ', after it takes effect' : ''}`,
      mayCatchNothing,
      act,
    });
  },
  async heal(script, { id, node }) {
    const { attacher, recording, driver } = script.observed;
    attacher.disarm(id);
    // One that is going down loses its rules anyway.
    if (driver) await Promise.allSettled(runningNodes(script).map((name) => recording.agent(name).disarm({ id })));
    await recording.agent(node).disarm({ id });
  },
});

export const slowCalls = catching('Delays every stop and CSI unmount on a node by 3 s.', {
  methods: [...STOPS, ...UNMOUNTS],
  action: { do: 'delay', ms: 3000 },
});
export const failingStops = catching("Fails a node's CRI stops.", { methods: STOPS, action: UNAVAILABLE });
export const failingUnmounts = catching("Fails a node's CSI unmounts.", { methods: UNMOUNTS, action: UNAVAILABLE });
export const failingDriver = catching(
  "Fails a node's CSI calls, as a driver does that has crashed but is still registered.",
  {
    methods: ['NodeGetCapabilities', 'NodeStageVolume', 'NodePublishVolume', ...UNMOUNTS],
    action: UNAVAILABLE,
  },
);
export const failingDetach = catching('Fails every CSI detach from a node.', {
  methods: ['ControllerUnpublishVolume'],
  action: UNAVAILABLE,
});

export const failCni = lasting({
  ...catchCalls,
  summary: "Fails a pod's CNI ADD after its address was allocated, or its DEL before that is freed.",
  parameters: ['node', 'command', 'pod'],
  plan: (script, node: ClusterNode, command: CniRule['command'], pod: Named) =>
    countingCalls(script, (call, id) => call.stage === 'end' && call.message?.includes(id) === true, {
      node,
      detail: `fail CNI ${command} for ${pod.name}`,
      act: (id) =>
        script.observed.recording
          .agent(node.name)
          .armCni({ id, command, pod: { namespace: pod.namespace, name: pod.name } }),
    }),
});

const isAttachment = (method: string): boolean => /^Controller(Publish|Unpublish)Volume$/.test(method);
const isForController = (method: string): boolean => isControllerCall(method) || /^(Create|Delete)Volume$/.test(method);

const runningNodes = ({ observed: { cluster }, world }: RunningScript): string[] =>
  [cluster.controlPlane, ...cluster.workers]
    .map(({ name }) => name)
    .filter((name) => world.node(name).conditions.until('node-off') !== Infinity);

function catching(summary: string, options: CallFaultOptions) {
  const plan = (script: RunningScript, node: ClusterNode) => catchCalls.plan(script, node, options);
  return lasting({ ...catchCalls, summary, parameters: ['node'], plan });
}

/** A rule is confirmed by the calls that show it at work. */
function countingCalls(
  script: RunningScript,
  isHit: (call: Call, id: string) => boolean,
  { mayCatchNothing, ...arming }: Omit<Injection<never>, 'confirm'> & { mayCatchNothing?: boolean },
): Injection<CallFault> {
  let [calls, teardowns] = [0, 0];
  // A runtime need not tell the kubelet of a CNI DEL that failed.
  const hits = () => Math.max(calls, teardowns);
  function act(id: string) {
    const stop = script.observed.recorder.listen((event) => {
      if (event.kind === 'call' && isHit(event, id)) calls += 1;
      if (event.kind === 'log' && failedTeardownIn(event) && event.line.includes(id)) teardowns += 1;
      if (event.kind !== 'fault' || event.id !== id || event.stage !== 'healed') return;
      stop();
      if (hits() === 0 && !mayCatchNothing && !script.skipped)
        script.noteWitness(`${arming.detail}: caught a call`, false);
    });
    return arming.act(id);
  }
  async function caught(times = 1) {
    await script.witness(
      `${arming.detail}: caught ${times === 1 ? 'a call' : `${times} calls`}`,
      () => hits() >= times,
    );
  }
  return { ...arming, act, confirm: null, handle: (fault) => ({ ...fault, caught }) };
}
