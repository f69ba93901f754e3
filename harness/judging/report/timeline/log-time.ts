import type { EventOf } from '../../../history/events.ts';

const DAY_MS = 86_400_000;
/** A line that seems older than this was dated by a clock that has been set since, or in another time zone. */
const OLDEST_MS = 60_000;
/** The time of day that klog or containerd begins a line with. */
const OWN_TIME = /^(?:[IWEF]\d{4} |time="[\d-]{10}T)(\d\d):(\d\d):(\d\d\.\d+)/;

/** When a line was written, which is before the agent read it. `startedAt` is the wall-clock time of `t` = 0. */
export function writtenAt({ t, line, ageMs }: EventOf<'log'>, startedAt: number): number {
  if (ageMs !== undefined) return t - Math.min(Math.max(ageMs, 0), DAY_MS);
  const [, hours, minutes, seconds] = OWN_TIME.exec(line) ?? [];
  if (seconds === undefined) return t;
  const age = (startedAt + t - ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000) % DAY_MS;
  return age <= OLDEST_MS ? t - age : t;
}
