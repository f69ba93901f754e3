// The table for whoever has only a name: a soak's plan, a cell's id or a recorded event.
import { EnvironmentError, messageOf, UsageError } from '../../../errors.ts';
import { nearest } from '../../../judging/nearest.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import type { RunningScript } from '../script/running-script.ts';
import type { FaultDefinition, FaultRecord } from './definition.ts';
import { carryOut, healRecord } from './inject.ts';
import { standFor } from './stand-for.ts';
import { FAULTS } from './table.ts';

export { standFor };

export const nameOf = (key: string): string => key.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);

const SPELLINGS = new Map(
  Object.entries(FAULTS).flatMap(([key, fault]) =>
    [nameOf(key), ...(fault.alsoCalled ?? [])].map((name) => [name, fault] as const),
  ),
);

/** `killNode`, `kill-node` and `power-cut` all give the same. */
export function faultNamed(name: string): FaultDefinition {
  const found = SPELLINGS.get(nameOf(name));
  if (found) return found;
  throw new UsageError(
    `There is no fault "${name}". The nearest are ${nearest(name, [...SPELLINGS.keys()]).join(', ')}.`,
  );
}

/**
 * Injects a fault that needs no more than a node. What it gives lets one that lasts stand for that much longer, confirms
 * it again, and heals it.
 */
export async function injectNamed(
  script: RunningScript,
  name: string,
  node: ClusterNode,
): Promise<(standsForMs: number) => Promise<void>> {
  const definition = faultNamed(name) as FaultDefinition<[ClusterNode]>;
  const others = definition.parameters.filter((parameter) => parameter !== 'node' && !parameter.endsWith('?'));
  if (others.length > 0) throw new UsageError(`The fault ${name} needs more than a node: ${others.join(', ')}`);
  const injection = definition.plan(script, node);
  const fault = await carryOut(script, definition, injection);
  return async (standsForMs) => {
    if (!fault) return;
    await standFor(script, name, standsForMs);
    await injection.confirm?.(fault.id).catch((cause: unknown) => {
      script.signal.throwIfAborted();
      throw new EnvironmentError(`The fault did not last (${injection.detail}): ${messageOf(cause)}`, { cause });
    });
    await fault.heal();
  };
}

/** Needs nothing but the fault's event. */
export async function healFault(script: RunningScript, record: FaultRecord): Promise<void> {
  const definition = Object.values(FAULTS).find(({ recordedAs }) => recordedAs === record.name);
  if (!definition) throw new EnvironmentError(`This version cannot heal a fault "${record.name}" (${record.detail})`);
  await healRecord(script, definition, record);
}
