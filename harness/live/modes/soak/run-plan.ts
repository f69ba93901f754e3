// One process's time on one cluster: taking over, the work and the faults, and winding down.
import { setMaxListeners } from 'node:events';
import { connectToApi } from '../../observe/api/connection.ts';
import { fails } from '../../../judging/report/exit-code.ts';
import type { Progress } from '../../../judging/report/progress.ts';
import { settle } from '../../session/settle.ts';
import type { Stage } from '../../session/observed-cluster.ts';
import { churn } from './churn.ts';
import { Concurrency } from './concurrency.ts';
import { disturb } from './disturb.ts';
import { proofOfWork } from './enough.ts';
import type { SoakFolder } from './folder.ts';
import { oversee } from './monitor.ts';
import { faultsBetween, recipesFor } from './plan.ts';
import { clearEarlierWork, healOutstanding } from './repair.ts';
import { RUN, turns, type Shift } from './running-soak.ts';

const FAILED_FAST = new Error('--fail-fast');

/** Resolves if the soak has run its course, and rejects with the reason if it was stopped short. */
export async function runShift(
  stage: Stage,
  folder: SoakFolder,
  { progress, signal: interrupted }: { progress: Progress; signal: AbortSignal },
): Promise<void> {
  const { settings } = folder;
  const { journal, recording, cluster } = stage;
  const { span } = journal.judge;
  const halt = new AbortController();
  const signal = AbortSignal.any([interrupted, stage.broken, halt.signal]);
  setMaxListeners(0, signal);
  const concurrency = new Concurrency(cluster.workers.length, settings.concurrency);
  const api = await connectToApi(cluster.kubeconfig);
  let hasFailed = false;

  const overseer = oversee({
    folder,
    journal,
    progress,
    concurrency,
    sources: { api, agent: (node) => recording.agent(node) },
    onLimit: (reason) => halt.abort(reason),
    onFinding({ violation }) {
      if (!settings.failFast || !fails(violation.class, settings.strict)) return;
      hasFailed = true;
      // A known bug is a verdict only once no deadline is open, so for that one the soak winds down first.
      if (violation.class === 'violated') halt.abort(FAILED_FAST);
    },
  });
  const shift: Shift = {
    stage,
    signal,
    isWindingDown: () => hasFailed || span.observedMs >= settings.duration,
    position: () => settings.from + span.observedMs,
    inTurn: turns(overseer.captured),
    note: (line) => progress.note(line),
  };

  try {
    await healOutstanding(shift);
    if (cluster.reused) await clearEarlierWork(shift);
    const faults = faultsBetween(settings, shift.position(), settings.from + settings.duration);
    const parts = [churn(shift, concurrency, recipesFor(settings)), disturb(shift, faults)];
    await Promise.all(parts.map((part) => part.catch((error: unknown) => halt.abort(error))));
    signal.throwIfAborted();
    await settle(stage, signal, () => {});
    if (!hasFailed)
      for (const proof of proofOfWork(settings, span)) recording.emit({ kind: 'witness', run: RUN, ...proof });
  } catch (error) {
    if (error !== FAILED_FAST) throw error;
  } finally {
    await overseer.stop();
    api.close();
  }
}
