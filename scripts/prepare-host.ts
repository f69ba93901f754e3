// For tests, which set the host up before they begin.
import { messageOf } from '../harness/errors.ts';
import { ensureEngine, runOnce } from '../harness/live/cluster/kind/host/engine.ts';
import { sourceOfRelease } from '../harness/live/cluster/kind/image/source.ts';
import { DEFAULT_RELEASE } from '../harness/live/cluster/kind/host/releases.ts';
import type { ProgressMonitor } from '../harness/live/cluster/types.ts';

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
