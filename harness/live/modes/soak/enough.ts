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
  settings: Pick<SoakSettings, 'seed' | 'faults' | 'workers' | 'from' | 'duration' | 'concurrency'>,
  { lifecycles, faults, aloneMs = 0 }: Pick<Span, 'lifecycles' | 'faults'> & Partial<Pick<Span, 'aloneMs'>>,
): { what: string; seen: boolean }[] {
  const { from, duration, concurrency } = settings;
  const pods = Math.max(LEAST_LIFECYCLES, Math.floor((duration / (60 * SECOND)) * LIFECYCLES_PER_MINUTE));
  const proofs = [{ what: `at least ${pods} pod lifecycles (there were ${lifecycles})`, seen: lifecycles >= pods }];
  const planned = [...faultsBetween(settings, from, from + duration)].length;
  const least = Math.ceil(planned * SHARE_OF_FAULTS);
  if (planned > 0)
    proofs.push({
      what: `at least ${least} faults land, of ${planned} planned (${faults} did)`,
      seen: faults >= least,
    });
  // With one at a time no teardown races another, and most faults hit an idle node. A user may ask for that.
  if (concurrency === undefined && aloneMs > duration / 2) {
    const share = Math.min(100, Math.round((100 * aloneMs) / duration));
    proofs.push({
      what: `namespaces side by side (for ${share}% of the time the host had room for only one)`,
      seen: false,
    });
  }
  return proofs;
}
