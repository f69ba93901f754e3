// The course of every fault: allowed, recorded, carried out, confirmed and healed.
import { EnvironmentError, messageOf } from '../../../errors.ts';
import { LONG_PATIENCE, type RunningScript } from '../script/running-script.ts';
import type { FaultDefinition, FaultRecord, Injection } from './definition.ts';

/** Returns once the fault is confirmed. */
export const inject = async <Args extends unknown[], Handle>(
  script: RunningScript,
  definition: FaultDefinition<Args, Handle>,
  ...args: Args
): Promise<Handle> => carryOut(script, definition, definition.plan(script, ...args));

export const reachesOthers = (reach: FaultDefinition['reach']): boolean => reach !== 'pod' && reach !== 'volume';

export async function carryOut<Handle>(
  script: RunningScript,
  definition: FaultDefinition<never, Handle>,
  { node, reach = definition.reach, requires, act, confirm, handle, ...fields }: Injection<Handle>,
): Promise<Handle> {
  const { recordedAs: name } = definition;
  const { recording, recorder, outages } = script.observed;
  if (!(reachesOthers(reach) ? script.disturbs : script.workers).includes(node)) {
    const needed = node.role === 'worker' ? 'count that worker in `disturbs`' : "declare `disturbs: 'cluster'`";
    throw new Error(`The fault ${name} reaches all of ${node.name}, which others may be using: ${needed}`);
  }
  if (requires) await requires();
  if (script.scriptEnded && name !== 'restore') throw new Error('the script has ended');
  const endOutage = definition.outage
    ? await script.until(`${node.name} may go down`, () => outages.take(node.name), 2 * LONG_PATIENCE)
    : undefined;

  const record: FaultRecord = { ...fields, name, id: script.uniqueName(name), run: script.run, node: node.name };
  let acting: Promise<unknown> | undefined;
  let healing: Promise<void> | undefined;
  let isCleaningUp = false;
  const forget = () => (script.heals.delete(cleanUp) ? endOutage?.() : undefined);
  // Cleaning up may come at any moment, and a fault that landed after its healing would stand for good.
  const heal = () =>
    (healing ??= Promise.allSettled([acting])
      .then(() => healRecord(script, definition, record))
      .then(forget, (error: unknown) => {
        healing = undefined;
        throw error;
      }));
  async function cleanUp() {
    isCleaningUp = true;
    await Promise.allSettled([healing]);
    await heal().finally(forget);
  }
  script.heals.add(cleanUp);

  try {
    // On disk first, so that whoever takes over from a killed harness knows what to heal.
    recording.emit({ kind: 'fault', stage: 'begun', ...record });
    await recording.caughtUp();
    await recorder.history.flush();
    script.signal.throwIfAborted();
    if (isCleaningUp) throw new Error('the script has ended');
    acting = Promise.resolve(record.id)
      .then(act)
      .then(() => confirm?.(record.id));
    await acting;
  } catch (error) {
    script.signal.throwIfAborted();
    throw new EnvironmentError(`The fault did not land (${record.detail}): ${messageOf(error)}`, { cause: error });
  }
  recording.emit({ kind: 'fault', stage: 'landed', ...record });
  const fault = { id: record.id, heal };
  return (definition.lasts ? (handle?.(fault) ?? fault) : heal()) as Handle | Promise<Handle>;
}

export async function healRecord(
  script: RunningScript,
  { heal }: Pick<FaultDefinition, 'heal'>,
  record: FaultRecord,
): Promise<void> {
  await heal(script, record).catch((cause: unknown) => {
    throw new EnvironmentError(`The fault could not be healed (${record.detail}): ${messageOf(cause)}`, { cause });
  });
  script.observed.recording.emit({ ...record, kind: 'fault', stage: 'healed' });
}
