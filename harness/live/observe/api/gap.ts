import type { Untimed } from '../../../history/events.ts';

interface Options {
  emit: (event: Untimed) => void;
  now: () => number;
  /** Changes that arrive less late than this are no gap. */
  longOutageMs: number;
  signal: AbortSignal;
}

/** Keeps one `api` gap for all the watches: open from when the first is blind until the last sees again. */
export function apiGap({ emit, now, longOutageMs, signal }: Options) {
  const timers = new Map<string, NodeJS.Timeout>();
  const blind = new Set<string>();
  let gap: { since: number; reason: string } | undefined;
  signal.addEventListener('abort', () => timers.forEach((timer) => clearTimeout(timer)));

  function open(watch: string, since: number, reason: string) {
    blind.add(watch);
    if (gap) {
      gap.since = Math.min(gap.since, since);
      return;
    }
    gap = { since, reason: `${watch}: ${reason}` };
    emit({ kind: 'gap', source: 'api', open: true, ...gap });
  }

  return {
    trouble(watch: string, { since, reason, lost }: { since: number; reason: string; lost: boolean }) {
      const left = since + longOutageMs - now();
      clearTimeout(timers.get(watch));
      if (lost || left <= 0) open(watch, since, reason);
      else timers.set(watch, setTimeout(open, left, watch, since, reason));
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
