import { hostBootId, monotonicMs } from '../../agent/spool-format.ts';

/** A history's time: whole milliseconds on the monotonic clock that the host shares with its nodes. */
export interface Clock {
  now(): number;
  /** The monotonic time at which `now()` was 0. */
  origin: number;
  /** The boot of the host in which `origin` has that meaning. */
  bootId: string;
  /** The wall time at which `now()` was 0. */
  startedAt: string;
}

export const newClock = (): Clock => clockFrom(monotonicMs(), new Date().toISOString());

/** The monotonic clock starts again with the host, so across a reboot only wall time can say how long it has been. */
export function resumeClock({ origin, bootId, startedAt }: Omit<Clock, 'now'>): Clock {
  if (bootId === hostBootId()) return clockFrom(origin, startedAt);
  return clockFrom(monotonicMs() - (Date.now() - Date.parse(startedAt)), startedAt);
}

const clockFrom = (origin: number, startedAt: string): Clock => ({
  now: () => monotonicMs() - origin,
  origin,
  bootId: hostBootId(),
  startedAt,
});
