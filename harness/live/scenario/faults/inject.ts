import type { ClusterNode } from '../../cluster/types.ts';
import { EnvironmentError, messageOf } from '../../../errors.ts';
import type { EventOf } from '../../../history/events.ts';
import { LONG_PATIENCE, type RunningScript } from '../running-script.ts';
import { REMEDIES, type FaultName, type FaultRecord } from './remedies.ts';

export interface Fault {
  id: string;
  /** Undoes it and confirms that. It happens by itself after the scenario, and only once. */
  heal(): Promise<void>;
}

export interface FaultPlan extends Pick<
  EventOf<'fault'>,
  'daemons' | 'partitions' | 'stopsDriver' | 'volume' | 'pod' | 'detail'
> {
  name: FaultName;
  node: ClusterNode;
  /** It affects one pod or volume, so others may share the node. */
  confined?: boolean;
  /** It can leave the node not Ready. */
  outage?: boolean;
}

/** Records the fault, carries it out, and sees to it that it is healed. `act` returns once it has seen the effect. */
export async function inject(
  script: RunningScript,
  plan: FaultPlan,
  act: (id: string) => Promise<unknown>,
): Promise<Fault> {
  const { node, confined, outage, ...fields } = plan;
  const { recording, recorder, outages } = script.observed;
  if (!(confined ? script.workers : script.disturbs).includes(node)) {
    const needed = node.role === 'worker' ? 'count that worker in `disturbs`' : "declare `disturbs: 'cluster'`";
    throw new Error(`The fault ${plan.name} reaches all of ${node.name}, which others may be using: ${needed}`);
  }
  if (script.scriptEnded && plan.name !== 'restore') throw new Error('the script has ended');
  const endOutage = outage
    ? await script.until(`${node.name} may go down`, () => outages.take(node.name), 2 * LONG_PATIENCE)
    : undefined;
  const record: FaultRecord = { ...fields, id: script.uniqueName(plan.name), run: script.run, node: node.name };
  let healing: Promise<void> | undefined;
  let acting: Promise<unknown> | undefined;
  // Cleaning up may come at any moment, and a fault that landed after its healing would stand for good.
  const heal = () =>
    (healing ??= Promise.allSettled([acting])
      .then(() => healFault(script, record))
      .finally(() => {
        script.heals.delete(heal);
        endOutage?.();
      }));
  script.heals.add(heal);
  try {
    // On disk first, so that whoever takes over from a killed harness knows what to heal.
    recording.emit({ kind: 'fault', stage: 'begun', ...record });
    await recording.caughtUp();
    await recorder.history.flush();
    script.signal.throwIfAborted();
    if (healing) throw new Error('the script has ended');
    acting = Promise.resolve(record.id).then(act);
    await acting;
  } catch (error) {
    script.signal.throwIfAborted();
    throw new EnvironmentError(`The fault did not land (${plan.detail}): ${messageOf(error)}`, { cause: error });
  }
  recording.emit({ kind: 'fault', stage: 'landed', ...record });
  return { id: record.id, heal };
}

/** Needs nothing but the fault's event, and is harmless if the fault never landed. */
export async function healFault(script: RunningScript, record: FaultRecord): Promise<void> {
  try {
    await REMEDIES[record.name](script, record);
  } catch (error) {
    throw new EnvironmentError(`The fault could not be healed (${record.detail}): ${messageOf(error)}`, {
      cause: error,
    });
  }
  script.observed.recording.emit({ ...record, kind: 'fault', stage: 'healed' });
}
