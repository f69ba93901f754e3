// What the table says of each fault.
import type { EventOf } from '../../../history/events.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';

export interface Fault {
  id: string;
  /** Undoes it and confirms that. It happens by itself after the scenario, unless it has succeeded before. */
  heal(): Promise<void>;
}

export type FaultRecord = Omit<EventOf<'fault'>, 't' | 'kind' | 'stage' | 'node'> & { node: string };

export interface FaultDefinition<Args extends unknown[] = never, Handle = Fault | void> {
  summary: string;
  /** Its name in `fault` events. Faults that share one share their `heal`. */
  recordedAs: string;
  /** Released spellings, beside its key in the table. */
  alsoCalled?: string[];
  /** Only a fault on one pod or volume is allowed on a worker that others use. */
  reach: 'pod' | 'volume' | 'node' | 'control-plane';
  /** It can leave the node not Ready. */
  outage?: boolean;
  /** It stands until it is healed. Otherwise it is healed as soon as it is confirmed. */
  lasts: boolean;
  /** The names of `plan`'s arguments. An optional one ends in `?`. */
  parameters: string[];
  /** Changes nothing yet. Throws `NothingToActOn` if its sandbox or mount is not there. */
  plan: (script: RunningScript, ...args: Args) => Injection<Handle>;
  /**
   * Has only the fault's event, which an earlier process may have written. It must be harmless if the fault never landed
   * or was partly healed, and must go on through an interruption, so it does not use the script's signal.
   */
  heal: (script: RunningScript, record: FaultRecord) => Promise<unknown>;
}

export interface Injection<Handle> extends Omit<FaultRecord, 'id' | 'name' | 'run' | 'node'> {
  node: ClusterNode;
  /** If its arguments narrow the definition's. */
  reach?: FaultDefinition['reach'];
  /** Runs before anything is recorded, and throws `Skip` if the node lacks what the fault needs. */
  requires?: () => Promise<void>;
  act: (id: string) => Promise<unknown>;
  /** Rejects unless it sees the effect. `null` for a rule on calls, which has none until a call comes. */
  confirm: ((id: string) => Promise<unknown>) | null;
  /** What the script gets, if that is more than the `Fault`. */
  handle?: (fault: Fault) => Handle | Promise<Handle>;
}

export const lasting = <Args extends unknown[], Handle extends Fault = Fault>(
  definition: Omit<FaultDefinition<Args, Handle>, 'lasts'>,
): FaultDefinition<Args, Handle> => ({ ...definition, lasts: true });

/** It needs a `heal` only if it leaves something to undo when it is cut short. */
export const momentary = <Args extends unknown[]>(
  definition: Omit<FaultDefinition<Args, void>, 'lasts' | 'heal'> & Partial<Pick<FaultDefinition, 'heal'>>,
): FaultDefinition<Args, void> => ({ heal: async () => {}, ...definition, lasts: false });

/** Catches the failure of a heal's command that found nothing to undo. */
export const unlessHealed = (alreadyDone: RegExp) => (error: Error) => {
  if (!alreadyDone.test(error.message)) throw error;
};
