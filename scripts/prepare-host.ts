// For tests and benchmarks, which set the host up before they begin.
import { messageOf } from '../harness/errors.ts';
import { ensureEngine, runOnce } from '../harness/live/cluster/kind/host/engine.ts';
import { ensureKind } from '../harness/live/cluster/kind/host/kind.ts';
import { sourceOfRelease } from '../harness/live/cluster/kind/image/source.ts';
import { DEFAULT_RELEASE, resolveRelease } from '../harness/live/cluster/kind/host/releases.ts';
import type { ProgressMonitor } from '../harness/live/cluster/types.ts';
import { allFinished } from '../harness/live/host/all-finished.ts';

/** Fetches and builds all that a cluster of the release needs, and boots nothing. */
export async function prepareRelease(release: string, monitor: ProgressMonitor): Promise<void> {
  const resolved = resolveRelease(release);
  const engine = await ensureEngine(monitor);
  await allFinished([ensureKind(monitor), sourceOfRelease(engine, resolved, monitor)]);
}

/**
 * Sets up, and runs a privileged container. Only the engine's own failures are reasons: a download or a build that
 * fails is thrown, so that it is not taken for a host that cannot run clusters.
 */
export async function whyNoEngine(progress: ProgressMonitor['progress'] = () => {}): Promise<string | undefined> {
  const monitor = { signal: new AbortController().signal, progress };
  const engine = await ensureEngine(monitor).catch((error: unknown) => ({ problem: messageOf(error) }));
  if (typeof engine !== 'string') return engine.problem;
  const { image } = await sourceOfRelease(engine, DEFAULT_RELEASE, monitor);
  return runOnce(engine, image, ['true'], { privileged: true }).then(
    () => undefined,
    (error: unknown) => `${engine} cannot run a privileged container: ${messageOf(error)}`,
  );
}
