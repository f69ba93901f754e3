// Which journal lines are worth their place in a history of days.
import type { EventOf } from '../../history/events.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { shorten } from '../shorten.ts';

export interface LogLine {
  unit: EventOf<'log'>['unit'];
  /** Of the process that wrote it: what a new process says is no repeat. */
  pid: string;
  text: string;
  at: number;
}

const LINE_CHARACTERS = { longest: 500, tail: 140 };
const WINDOW_MS = 60_000;
const LINES_PER_SOURCE = 12;
const MOST_REMEMBERED = 10_000;

const KLOG_HEADER = /^([IWEF])\d{4} [\d:.]+ +\d+ ([^\]]+)\] /;
const TIMES = /\d{4}-\d\d-\d\d[T ][\d:.]+Z?|m=\+[\d.]+|durationBeforeRetry \S+/g;
const CRASH = /^(panic: |fatal error: |Error: |F\d{4} )|Observed a panic/;
/** A repeat of these is news too. All but the first are the kubelet's decisions to stop a container. */
const ALWAYS = new RegExp(
  [
    /Could not construct volume information/,
    /container \S+ failed (liveness|startup) probe|SyncLoop \(probe\)" probe="(liveness|startup)" status="unhealthy"/,
    /Eviction manager: (must evict|pods ranked|pod .*(is evicted|failed to evict))|Preempting pod/,
    /Shutdown manager (processing shutdown|killing pod)|SyncLoop \(?(ADD|REMOVE)(" source=|, )"(file|http)"/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'i',
);
/** An invariant rests on these, so nothing but an exact repeat is left out. */
// Only a static pod has an id with no dashes.
const DECISIVE =
  /Failed to delete pod|Failed to destroy network for|container finished" podID="?[0-9a-f]{32}"? .*exitCode=137/;
const TELLING =
  /reconstruct|UnmountDevice|Volume detached|orphaned pod|Killing container.*grace period|admission (denied|failed)|failed to admit|Predicate failed|(target|device) is busy|resource busy/i;
/** What a healthy node says for every pod, or at every start. */
const ROUTINE = new RegExp(
  [
    /(ContainerStatus|DeleteContainer returned error|RemoveContainer|PodSandboxStatus).*(NotFound|not found)/,
    /^(?!.*[Ff]ailed).*(Volume detached|[Rr]econstruct).*kubernetes\.io\/(projected|secret|configmap|empty-dir|downward-api|host-path)\//,
    /Failed to process watch event|Error while processing event|Failed to (update|get) stats for container|Partial failure issuing cadvisor/,
    /Unmount skipped because path|Nameserver limits|has been deprecated|Unable to read config path|Error getting system container stats/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** Gives the text to record for a line, if any. */
export function logFilter({ log }: Runtime): (line: LogLine) => string | undefined {
  const counts = new Map<string, number>();
  let windowStart = 0;
  const count = (key: string) => counts.set(key, (counts.get(key) ?? 0) + 1).get(key) ?? 0;

  return ({ unit, pid, text, at }) => {
    if (unit === 'systemd' || ALWAYS.test(text)) return shortened(text);
    const [header = '', level = '', source = unit] = KLOG_HEADER.exec(text) ?? [];
    const isDecisive = DECISIVE.test(text) || CRASH.test(text) || log.crash.test(text);
    const isTelling = unit === 'kubelet' && TELLING.test(text);
    const isTrouble = unit === 'kubelet' ? level === 'E' || level === 'W' : log.error.test(text);
    if (!isDecisive && (!(isTelling || isTrouble) || ROUTINE.test(text))) return undefined;

    if (at - windowStart > WINDOW_MS || counts.size > MOST_REMEMBERED) {
      windowStart = at;
      counts.clear();
    }
    const said = text.slice(header.length).replace(TIMES, '');
    if (count(`${pid} ${isDecisive ? said : shortened(said)}`) > 1) return undefined;
    if (isDecisive || isTelling) return shortened(text);
    const place = header ? source : log.place.exec(text)?.[1];
    return count(`${pid}@${place}`) > LINES_PER_SOURCE ? undefined : shortened(text);
  };
}

export const shortened = (text: string) => shorten(text, LINE_CHARACTERS);
