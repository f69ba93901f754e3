import { command, LONG_TIMEOUT_MS } from '../host/command.ts';
import { type Engine, hasImage, runOnce } from '../host/engine.ts';
import type { ProgressMonitor } from '../../types.ts';

/** For pods, where the host has no busybox package to make an image from. */
export const PULLED_WORKLOAD_IMAGE = 'docker.io/library/busybox:1.36.1';

export async function ensurePulled(
  engine: Engine,
  image: string,
  { signal, progress }: ProgressMonitor,
): Promise<string> {
  if (await hasImage(engine, image)) return image;
  progress(`Pulling ${image} (once)`);
  await command(engine, ['pull', '--quiet', image], { signal, timeoutMs: LONG_TIMEOUT_MS });
  return image;
}

export async function saveImage(engine: Engine, image: string, archive: string, signal: AbortSignal): Promise<void> {
  await command(engine, ['save', '--output', archive, image], { signal, timeoutMs: LONG_TIMEOUT_MS });
}

/** Through a container that the engine removes by itself, whatever becomes of this process. */
export async function copyOutOfImage(engine: Engine, image: string, path: string, folder: string): Promise<void> {
  await runOnce(engine, image, ['cp', path, '/out/'], { privileged: true, volumes: [`${folder}:/out`] });
}
