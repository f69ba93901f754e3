// A soak in which little happened proves little, however long it lasted.
import type { Span } from '../../../judging/judge/span.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import type { SoakSettings } from './folder.ts';
import { faultsBetween } from './plan.ts';

/** A single namespace at a time, on two busy cores, does about three times this. */
const LIFECYCLES_PER_MINUTE = 2;
const LEAST_LIFECYCLES = 10;
const SHARE_OF_FAULTS = 0.5;

/** The witnesses that the soak did its work. */
export function proofOfWork(
  settings: Pick<SoakSettings, 'seed' | 'faults' | 'workers' | 'from' | 'duration'>,
  { lifecycles, faults }: Pick<Span, 'lifecycles' | 'faults'>,
): { what: string; seen: boolean }[] {
  const { from, duration } = settings;
  const pods = Math.max(LEAST_LIFECYCLES, Math.floor((duration / (60 * SECOND)) * LIFECYCLES_PER_MINUTE));
  const work = { what: `at least ${pods} pod lifecycles (there were ${lifecycles})`, seen: lifecycles >= pods };
  const planned = [...faultsBetween(settings, from, from + duration)].length;
  if (planned === 0) return [work];
  const least = Math.ceil(planned * SHARE_OF_FAULTS);
  return [
    work,
    { what: `at least ${least} faults land, of ${planned} planned (${faults} did)`, seen: faults >= least },
  ];
}
