// Faults inside CRI, CSI and CNI calls.
import { driverSockets, KUBELET_ROOT } from '../../../agent/paths.ts';
import type { CallAction, CallRule, CniRule } from '../../../agent/protocol.ts';
import type { Call } from '../../../judging/world/state.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';
import { isControllerCall } from '../script/attacher.ts';
import type { Volume } from '../storage/volume.ts';
import { lasting, type Fault, type Injection } from './definition.ts';
import { type Fields, warnOfUnknownFields } from '../script/unknown-fields.ts';

const STOPS = ['StopContainer', 'StopPodSandbox'];
const UNMOUNTS = ['NodeUnpublishVolume', 'NodeUnstageVolume'];
const UNAVAILABLE = { do: 'answer', code: 'Unavailable' } as const;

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
    const { recording, attacher } = script.observed;
    const { pod, volume, when = 'before', mayCatchNothing, ...rest } = options;
    const { methods, action } = rest;
    const ours = methods.filter(isControllerCall).length;
    if (ours > 0 && (ours < methods.length || action.do === 'rewrite' || rest.following)) {
      throw new Error('Attach and detach calls need a rule of their own, with no `rewrite` and no `following`');
    }
    const verb = action.do === 'answer' ? `answer ${action.code} to` : action.do;
    const rule = { ...rest, when, volume: volume?.name, pod: pod && { namespace: pod.namespace, name: pod.name } };
    return countingCalls(script, (call, id) => call.stage === 'caught' && call.rule === id, {
      node,
      // An attach or a detach names no pod, so a pod does not narrow a rule for those.
      reach: volume ? 'volume' : pod && ours === 0 ? 'pod' : 'node',
      pod: pod && script.world.podsByName.get(`${pod.namespace}/${pod.name}`)?.at(-1)?.uid,
      volume: volume?.name,
      detail: `${verb} ${methods.join(' and ')}${when === 'after' ? ', after it takes effect' : ''}`,
      mayCatchNothing,
      act: async (id) =>
        ours > 0 ? attacher.arm(node.name, { id, ...rule }) : recording.agent(node.name).arm({ id, ...rule }),
    });
  },
  async heal({ observed }, { id, node }) {
    observed.attacher.disarm(id);
    await observed.recording.agent(node).disarm({ id });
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

export const stopDriver = lasting({
  summary: "Closes the sockets of a node's CSI driver, as a crash would.",
  recordedAs: 'stop-driver',
  alsoCalled: ['restart-driver'],
  reach: 'node',
  parameters: ['node'],
  plan: (script, node: ClusterNode) => ({
    node,
    stopsDriver: true,
    detail: `stop the CSI driver on ${node.name}`,
    act: () => script.observed.recording.agent(node.name).setDriver({ running: false }),
    confirm: () => script.exec(node, ['test', '!', '-S', driverSockets(KUBELET_ROOT).endpoint]),
  }),
  heal: ({ observed }, { node }) => observed.recording.agent(node).setDriver({ running: true }),
});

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
  let hits = 0;
  function act(id: string) {
    const stop = script.observed.recorder.listen((event) => {
      if (event.kind === 'call' && isHit(event, id)) hits += 1;
      if (event.kind !== 'fault' || event.id !== id || event.stage !== 'healed') return;
      stop();
      if (hits === 0 && !mayCatchNothing && !script.skipped)
        script.noteWitness(`${arming.detail}: caught a call`, false);
    });
    return arming.act(id);
  }
  async function caught(times = 1) {
    await script.witness(`${arming.detail}: caught ${times === 1 ? 'a call' : `${times} calls`}`, () => hits >= times);
  }
  return { ...arming, act, confirm: null, handle: (fault) => ({ ...fault, caught }) };
}
