// Faults inside CRI, CSI and CNI calls.
import type { CallAction, CallRule, CniRule } from '../../../agent/protocol.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../running-script.ts';
import type { Call } from '../../../judging/world/state.ts';
import { isControllerCall } from '../storage/attacher.ts';
import type { Volume } from '../storage/volume.ts';
import { inject, type Fault } from './inject.ts';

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

export interface CallFault extends Fault {
  /** That many calls have been caught: answered, or for a hold or a delay, stopped. Healing lets held calls go on. */
  caught(times?: number): Promise<void>;
}

export function callFaults(script: RunningScript) {
  const { recorder, recording, attacher } = script.observed;

  /** Arms a rule, and counts the calls that show it at work. */
  async function arm(
    plan: Omit<Parameters<typeof inject>[1], 'name'>,
    act: (id: string) => Promise<void>,
    isHit: (call: Call, id: string) => boolean,
    mayCatchNothing = false,
  ): Promise<CallFault> {
    let hits = 0;
    const fault = await inject(script, { name: 'catch-calls', ...plan }, (id) => {
      const stop = recorder.listen((event) => {
        if (event.kind === 'call' && isHit(event, id)) hits += 1;
        if (event.kind !== 'fault' || event.id !== id || event.stage !== 'healed') return;
        stop();
        if (hits === 0 && !mayCatchNothing) script.noteWitness(`${plan.detail}: caught a call`, false);
      });
      return act(id);
    });
    const caught = async (times = 1) => {
      await script.witness(`${plan.detail}: caught ${times === 1 ? 'a call' : `${times} calls`}`, () => hits >= times);
    };
    return { ...fault, caught };
  }

  function catchCalls(
    node: ClusterNode,
    { pod, volume, when = 'before', mayCatchNothing, ...rest }: CallFaultOptions,
  ): Promise<CallFault> {
    const { methods, action } = rest;
    const ours = methods.filter(isControllerCall).length;
    if (ours > 0 && (ours < methods.length || action.do === 'rewrite' || rest.following)) {
      throw new Error('Attach and detach calls need a rule of their own, with no `rewrite` and no `following`');
    }
    const verb = action.do === 'answer' ? `answer ${action.code} to` : action.do;
    const detail = `${verb} ${methods.join(' and ')}${when === 'after' ? ', after it takes effect' : ''}`;
    const rule = { ...rest, when, volume: volume?.name, pod: pod && { namespace: pod.namespace, name: pod.name } };
    const uid = pod && script.world.podsByName.get(`${pod.namespace}/${pod.name}`)?.at(-1)?.uid;
    return arm(
      { node, confined: Boolean(pod ?? volume), pod: uid, volume: volume?.name, detail },
      async (id) =>
        ours > 0 ? attacher.arm(node.name, { id, ...rule }) : recording.agent(node.name).arm({ id, ...rule }),
      (call, id) => call.stage === 'caught' && call.rule === id,
      mayCatchNothing,
    );
  }

  /** An ADD fails after the address was allocated, and a DEL before it is freed. */
  const failCni = (node: ClusterNode, command: CniRule['command'], { namespace, name }: Named): Promise<CallFault> =>
    arm(
      { node, detail: `fail CNI ${command} for ${name}` },
      (id) => recording.agent(node.name).armCni({ id, command, pod: { namespace, name } }),
      (call, id) => call.stage === 'end' && call.message?.includes(id) === true,
    );

  const stopDriver = (node: ClusterNode): Promise<Fault> =>
    inject(
      script,
      { name: 'stop-driver', node, stopsDriver: true, detail: `stop the CSI driver on ${node.name}` },
      () => recording.agent(node.name).setDriver({ running: false }),
    );

  return { catchCalls, failCni, stopDriver };
}
