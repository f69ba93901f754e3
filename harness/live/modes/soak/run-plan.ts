// One process's time on one cluster: taking over, the work and the faults, and winding down.
import { setMaxListeners } from 'node:events';
import type { Session } from '../../session/session.ts';
import { settle } from '../../session/settle.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import { isApiAway } from '../../scenario/script/send.ts';
import { churn } from './churn.ts';
import { Concurrency } from './concurrency.ts';
import { disturb } from './disturb.ts';
import { proofOfWork } from './enough.ts';
import type { SoakSettings } from './folder.ts';
import { FAILED_FAST, monitorSoak } from './monitor.ts';
import { faultsBetween, recipesFor } from './plan.ts';
import { clearEarlierWork, healOutstanding } from './repair.ts';
import { RUN, turns, type RunningSoak } from './running-soak.ts';

/** Resolves if the soak has run its course, and rejects with the reason if it was stopped short. */
export async function runPlan(observed: ObservedCluster, session: Session, settings: SoakSettings): Promise<void> {
  const { recorder, recording, cluster } = observed;
  const { span } = recorder.judge;
  const halt = new AbortController();
  const signal = AbortSignal.any([session.signal, observed.broken, halt.signal]);
  setMaxListeners(0, signal);
  const concurrency = new Concurrency(cluster.workers.length, settings.concurrency);
  const monitor = monitorSoak(observed, session, settings, concurrency, halt);
  const soak: RunningSoak = {
    observed,
    signal,
    isWindingDown: () => monitor.hasFailed() || span.observedMs >= settings.duration,
    position: () => settings.from + span.observedMs,
    inTurn: turns(monitor.captured),
    note: (line) => session.progress.note(line),
  };

  try {
    await healOutstanding(soak);
    if (cluster.reused) await clearEarlierWork(soak);
    const faults = faultsBetween(settings, soak.position(), settings.from + settings.duration);
    const parts = [churn(soak, concurrency, recipesFor(settings)), disturb(soak, faults)];
    await Promise.all(parts.map((part) => part.catch((error: unknown) => halt.abort(error))));
    signal.throwIfAborted();
    await observed.waits.until(() => !isApiAway(recorder.world), Infinity, signal);
    await settle(observed, signal);
    if (!monitor.hasFailed())
      for (const proof of proofOfWork(settings, span)) recording.emit({ kind: 'witness', run: RUN, ...proof });
  } catch (error) {
    if (error !== FAILED_FAST) throw error;
  } finally {
    await monitor.stop();
  }
}
