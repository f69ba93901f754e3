import { json } from 'node:stream/consumers';
import pRetry from 'p-retry';
import { z } from 'zod';
import type { Event, Untimed } from '../../history/events.ts';
import { CRITICAL_PRIORITY } from '../../judging/kubernetes/priority.ts';
import { LONGEST_RESTART_DELAY, SECOND } from '../../judging/kubernetes/timers.ts';
import type { ApiConnection } from '../cluster/api.ts';
import { unlessEmpty } from './api/records.ts';

const ATTEMPT_MS = 10_000;
const BACK_OFF = { retries: Infinity, minTimeout: 500, maxTimeout: 10_000 };
/** The kubelet drops a threshold of either value. */
const NEVER_MET = /^(0|100)%$/;
const UNIT_SECONDS: Record<string, number> = { h: 3600, m: 60, s: 1, ms: 0.001 };

/** As Go prints one, such as `1m30s`. */
const duration = z
  .string()
  .transform((text) =>
    [...text.matchAll(/([\d.]+)(ms|[hms])/g)].reduce((sum, [, n, unit]) => sum + Number(n) * UNIT_SECONDS[unit!]!, 0),
  );
const thresholds = z.record(z.string(), z.string()).default({});
const configz = z.object({
  kubeletconfig: z.object({
    evictionHard: thresholds,
    evictionSoft: thresholds,
    evictionMinimumReclaim: thresholds,
    evictionSoftGracePeriod: z.record(z.string(), duration).default({}),
    evictionMaxPodGracePeriod: z.number().default(0),
    localStorageCapacityIsolation: z.boolean().optional(),
    crashLoopBackOff: z.object({ maxContainerRestartPeriod: duration.optional() }).optional(),
    featureGates: z.record(z.string(), z.boolean()).default({}),
    shutdownGracePeriod: duration.default(0),
    shutdownGracePeriodCriticalPods: duration.default(0),
    shutdownGracePeriodByPodPriority: z
      .array(z.object({ priority: z.number(), shutdownGracePeriodSeconds: z.number() }))
      .default([]),
  }),
});

/** Gives a listener that reads each new kubelet's configuration, for as long as it takes that kubelet to answer. */
export function kubeletConfigReader(api: ApiConnection, emit: (event: Untimed) => void, ending: AbortSignal) {
  const reading = new Map<string, { pid: number | undefined; replaced: AbortController }>();
  ending.addEventListener('abort', () => reading.forEach(({ replaced }) => replaced.abort()));

  return (event: Event): void => {
    if (event.kind !== 'daemon' || event.daemon !== 'kubelet' || ending.aborted) return;
    const { node, pid } = event;
    if (reading.get(node)?.pid === pid) return;
    reading.get(node)?.replaced.abort();
    const replaced = new AbortController();
    reading.set(node, { pid, replaced });
    if (pid === undefined) return;
    const path = `/api/v1/nodes/${encodeURIComponent(node)}/proxy/configz`;
    const read = async () => json(await api.get(path, AbortSignal.timeout(ATTEMPT_MS)));
    pRetry(read, { ...BACK_OFF, signal: replaced.signal, unref: true })
      .then((answer) => emit({ kind: 'kubelet', node, pid, ...toKubeletRecord(answer) }))
      // The judge leaves unchecked what rests on a configuration that it never heard of.
      .catch(() => {});
  };
}

export function toKubeletRecord(answer: unknown) {
  const config = configz.parse(answer).kubeletconfig;
  const signalsOf = (all: Record<string, string>) => Object.keys(all).filter((signal) => !NEVER_MET.test(all[signal]!));
  const soft = signalsOf(config.evictionSoft);
  // The kubelet takes any threshold that it need not wait out for a hard one.
  const waitedOut = soft.filter((signal) => config.evictionSoftGracePeriod[signal]);
  const inFull = (all: Record<string, string>, waits: Record<string, number> = {}) =>
    signalsOf(all).map((signal) => ({
      signal,
      value: all[signal]!,
      minimumReclaim: config.evictionMinimumReclaim[signal],
      waitSeconds: waits[signal] ?? 0,
    }));
  const { shutdownGracePeriod: total, shutdownGracePeriodCriticalPods: critical } = config;
  const byPriority = config.shutdownGracePeriodByPodPriority
    .map(({ priority, shutdownGracePeriodSeconds: seconds }) => ({ priority, seconds }))
    .sort((a, b) => a.priority - b.priority);
  const byCriticality = [
    { priority: 0, seconds: Math.floor(total - critical) },
    { priority: CRITICAL_PRIORITY, seconds: Math.floor(critical) },
  ];
  const { ReduceDefaultCrashLoopBackOffDecay, AllAlpha } = config.featureGates;
  const longestDelayMs = (config.crashLoopBackOff?.maxContainerRestartPeriod ?? Infinity) * SECOND;
  return {
    evictionHard: [...signalsOf(config.evictionHard), ...soft.filter((signal) => !waitedOut.includes(signal))],
    evictionSoft: waitedOut,
    thresholds: unlessEmpty([
      ...inFull(config.evictionHard),
      ...inFull(config.evictionSoft, config.evictionSoftGracePeriod),
    ]),
    evictionMaxPodGracePeriod: config.evictionMaxPodGracePeriod,
    localStorageCapacityIsolation: config.localStorageCapacityIsolation,
    usualBackOff: !(ReduceDefaultCrashLoopBackOffDecay ?? AllAlpha) && longestDelayMs >= LONGEST_RESTART_DELAY,
    shutdownGracePeriods: total > 0 ? byCriticality : byPriority,
  };
}
