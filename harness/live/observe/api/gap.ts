import type { Untimed } from '../../../history/events.ts';

interface Options {
  emit: (event: Untimed) => void;
  now: () => number;
  /** Changes that arrive less late than this are no gap. */
  longOutageMs: number;
  signal: AbortSignal;
  /** Is told the time up to which every watch has been heard or is blind. With this, silence is an outage too. */
  onWatermark?: (t: number) => void;
}

/** A silence is counted in looks, so that the time in which this process was too busy to listen is no part of it. */
const LOOKS = 10;

/** Keeps one `api` gap for all the watches: open from when the first is blind until the last sees again. */
export function apiGap({ emit, now, longOutageMs, signal, onWatermark }: Options) {
  const timers = new Map<string, NodeJS.Timeout>();
  const blind = new Set<string>();
  let gap: { since: number; reason: string } | undefined;
  /** Only those that are not blind. */
  const heard = new Map<string, { at: number; looks: number }>();
  const looking = onWatermark && setInterval(look, longOutageMs / LOOKS);
  signal.addEventListener('abort', () => [looking, ...timers.values()].forEach((timer) => clearTimeout(timer)));
  const tellWatermark = () => onWatermark?.(Math.min(...[...heard.values()].map(({ at }) => at)));

  function look() {
    for (const [watch, last] of heard) if (++last.looks >= LOOKS) open(watch, last.at, 'the API server fell silent');
  }

  function open(watch: string, troubleSince: number, reason: string) {
    const since = Math.min(troubleSince, heard.get(watch)?.at ?? Infinity);
    blind.add(watch);
    heard.delete(watch);
    if (gap) gap.since = Math.min(gap.since, since);
    else emit({ kind: 'gap', source: 'api', open: true, ...(gap = { since, reason: `${watch}: ${reason}` }) });
    tellWatermark();
  }

  return {
    heard(watch: string) {
      if (onWatermark && !blind.has(watch)) heard.set(watch, { at: now(), looks: 0 });
      tellWatermark();
    },
    trouble(watch: string, { since, reason, lost }: { since: number; reason: string; lost: boolean }) {
      const left = since + longOutageMs - now();
      clearTimeout(timers.get(watch));
      if (lost || left <= 0) open(watch, since, reason);
      else if (!onWatermark) timers.set(watch, setTimeout(open, left, watch, since, reason));
    },
    recovery(watch: string) {
      clearTimeout(timers.get(watch));
      blind.delete(watch);
      if (!gap || blind.size > 0) return;
      emit({ kind: 'gap', source: 'api', open: false, ...gap });
      gap = undefined;
    },
  };
}
