// Watches over a running soak: its findings, its limits and its status line.
import { messageOf } from '../../../errors.ts';
import type { Breach } from '../../../judging/judge/judge.ts';
import { CLASSES, verdictOf, type Violation } from '../../../judging/judge/results.ts';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { fails } from '../../../judging/report/exit-code.ts';
import { counted, duration, findingOf } from '../../../judging/report/wording.ts';
import type { Recorder } from '../../observe/recorder.ts';
import type { ObservedCluster } from '../../scenario/script/observed-cluster.ts';
import type { Session } from '../../session/session.ts';
import type { Concurrency } from './concurrency.ts';
import { controlPlaneWatcher } from './control-plane.ts';
import { bytesIn, forecast, freeBytes, size, whyOutOfRoom } from './disk.ts';
import { captureEvidence, evidenceFolder } from './evidence.ts';
import type { SoakSettings } from './folder.ts';
import { removeLeak } from './repair.ts';
import { RUN } from './running-soak.ts';

const LOOK_EVERY = 5 * SECOND;
const WARN_EVERY = 3600 * SECOND;
/** Longer than any namespace is waited for. */
const LONGEST_STALL = 30 * 60 * SECOND;

export const FAILED_FAST = new Error('--fail-fast');

/** Aborts `halt`, with the reason, when the soak cannot go on. */
export function monitorSoak(
  { recorder, recording, api }: ObservedCluster,
  { out, progress }: Session,
  settings: SoakSettings,
  concurrency: Concurrency,
  halt: AbortController,
) {
  const { span } = recorder.judge;
  const capturing = new Set<Promise<unknown>>();
  let warnedAt = -Infinity;
  let lastProgress = { lifecycles: span.lifecycles, at: recorder.clock.now() };
  let looking: Promise<void> | undefined;
  let hasFailed = false;

  const agent = (node: string) => recording.agent(node);
  const stopListening = recorder.onBreach((breach) => {
    const capture: Promise<unknown> = Promise.resolve(breach.isFirstOfGroup && announce(breach))
      .then(() => (hasFailed ? undefined : removeLeak(breach.subject, agent)))
      .catch((error: unknown) => progress.note(`A leaked shim or file could not be removed: ${messageOf(error)}`))
      .then(() => capturing.delete(capture));
    capturing.add(capture);
  });

  async function announce(breach: Breach) {
    const { violation } = breach;
    progress.note(
      `${violation.class}: ${findingOf(violation)}${violation.mechanism ? ` [${violation.mechanism}]` : ''}`,
    );
    await captureEvidence(out, breach, { api, agent }).then(
      (saved) => progress.note(`  evidence: ${saved}`),
      (error: unknown) => progress.note(`  Its evidence could not be saved: ${messageOf(error)}`),
    );
    failFast(violation);
  }

  const stopWatching = recorder.listen(
    controlPlaneWatcher(
      (line) => progress.note(line),
      (reason) => halt.abort(reason),
    ),
  );

  function failFast(violation: Violation) {
    if (!settings.failFast || !fails(verdictOf(violation), settings.strict)) return;
    hasFailed = true;
    // A known bug is a verdict only once no deadline is open, so for that one the soak winds down first.
    if (violation.class === 'violated') halt.abort(FAILED_FAST);
  }

  async function look() {
    const now = recorder.clock.now();
    const used = recorder.history.bytes + (await bytesIn(evidenceFolder(out)));
    const use = { used, free: await freeBytes(out), maxDisk: settings.maxDisk };
    const outOfRoom = whyOutOfRoom(use);
    if (outOfRoom) throw new Error(outOfRoom);
    const warning = forecast(use, recorder.history.bytes, span.observedMs, settings.duration);
    if (warning && now - warnedAt >= WARN_EVERY) {
      warnedAt = now;
      progress.note(warning);
    }
    if (span.lifecycles > lastProgress.lifecycles) lastProgress = { lifecycles: span.lifecycles, at: now };
    if (now - lastProgress.at > LONGEST_STALL)
      throw new Error(`no pod has gone for ${duration(LONGEST_STALL / SECOND)}`);
    progress.status(statusLine(recorder, settings.duration, concurrency.target, used));
  }

  const timer = setInterval(() => {
    looking ??= look()
      .catch((reason: unknown) => halt.abort(reason))
      .finally(() => (looking = undefined));
  }, LOOK_EVERY);
  const captured = () => Promise.all(capturing);
  return {
    /** Resolves once no evidence is being captured. */
    captured,
    hasFailed: () => hasFailed,
    async stop() {
      clearInterval(timer);
      stopListening();
      stopWatching();
      await Promise.all([looking, captured()]);
    },
  };
}

function statusLine({ judge }: Recorder, totalMs: number, namespaces: number, used: number): string {
  const { observedMs, lifecycles, faults } = judge.span;
  const violations = judge.soFar(RUN)?.violations ?? [];
  const found = CLASSES.flatMap((kind) => {
    const count = violations.reduce((sum, each) => sum + (each.class === kind ? each.count : 0), 0);
    return count > 0 ? `${count} ${kind}` : [];
  });
  return [
    `${duration(observedMs / SECOND)} of ${duration(totalMs / SECOND)}${observedMs >= totalMs ? ', winding down' : ''}`,
    found.join(', ') || 'no findings',
    `${lifecycles} pods (${Math.round((lifecycles * 60 * SECOND) / Math.max(observedMs, SECOND))} a minute)`,
    `${faults} faults`,
    `${counted(namespaces, 'namespace')} at once`,
    `${size(used)} on disk`,
    `${size(process.memoryUsage.rss())} in memory`,
  ].join(' | ');
}
