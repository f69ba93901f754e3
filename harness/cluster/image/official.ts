import { command, LONG_TIMEOUT_MS } from '../host/command.ts';
import { type Engine, hasImage } from '../host/engine.ts';
import type { SetUp } from '../types.ts';

/** For pods, where the host has no busybox package to make an image from. */
export const PULLED_WORKLOAD_IMAGE = 'docker.io/library/busybox:1.36.1';

export async function ensurePulled(engine: Engine, image: string, { signal, progress }: SetUp): Promise<string> {
  if (await hasImage(engine, image)) return image;
  progress(`Pulling ${image} (once)`);
  await command(engine, ['pull', '--quiet', image], { signal, timeoutMs: LONG_TIMEOUT_MS });
  return image;
}

export async function saveImage(engine: Engine, image: string, archive: string, signal: AbortSignal): Promise<void> {
  await command(engine, ['save', '--output', archive, image], { signal, timeoutMs: LONG_TIMEOUT_MS });
}

export async function copyOutOfImage(engine: Engine, image: string, path: string, target: string): Promise<void> {
  const container = await command(engine, ['create', '--network=none', image]);
  try {
    await command(engine, ['cp', `${container}:${path}`, target]);
  } finally {
    await command(engine, ['rm', '--volumes', container]);
  }
}
