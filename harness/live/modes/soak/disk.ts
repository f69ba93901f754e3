import { readdir, rm, stat, statfs, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SECOND } from '../../../judging/kubernetes/timers.ts';
import { duration } from '../../../judging/report/wording.ts';

const MIB = 1024 ** 2;
/** Room for the reports, which is held from the start as another program may fill the disk at any moment. */
const RESERVE = 12 * MIB;
const RESERVE_SHARE = 0.05;
const LEAST_FREE = 16 * MIB;
/** Before this the first lists would pass for the pace. */
const FORECAST_AFTER = 60 * SECOND;

export interface DiskUse {
  /** By the history and the evidence. */
  used: number;
  free: number;
  maxDisk: number;
}

/** Why the soak must stop now, if it must. */
export function whyOutOfRoom({ used, free, maxDisk }: DiskUse): string | undefined {
  if (used >= maxDisk) return `history and evidence reached --max-disk (${size(maxDisk)})`;
  return free < LEAST_FREE ? `the disk is full: ${size(free)} is free` : undefined;
}

/** A warning, if the history's pace so far would use up the room before the end. */
export function forecast(use: DiskUse, historyBytes: number, elapsedMs: number, totalMs: number): string | undefined {
  if (elapsedMs < FORECAST_AFTER) return undefined;
  const pace = historyBytes / elapsedMs;
  const [allowed, free] = [use.maxDisk - use.used, use.free - LEAST_FREE];
  const lastsMs = Math.min(allowed, free) / pace;
  if (elapsedMs + lastsMs >= totalMs) return undefined;
  const limit = allowed < free ? `reach --max-disk (${size(use.maxDisk)})` : 'fill the disk';
  const needed = use.used + pace * (totalMs - elapsedMs);
  return `Warning: at this pace the soak will ${limit} in ${duration(lastsMs / SECOND)}. All of it needs about ${size(needed)}.`;
}

export async function freeBytes(folder: string): Promise<number> {
  const { bavail, bsize } = await statfs(folder);
  return bavail * bsize;
}

export async function bytesIn(folder: string): Promise<number> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  const found = await Promise.all(names.map((name) => stat(join(folder, name)).catch(() => undefined)));
  return found.reduce((sum, entry) => sum + (entry?.isFile() ? entry.size : 0), 0);
}

/** Gives what frees it. A disk that has no room for it is found out by the first check. */
export async function reserveRoom(folder: string, maxDisk: number): Promise<() => Promise<void>> {
  const path = join(folder, '.reserve');
  await writeFile(path, Buffer.alloc(Math.min(RESERVE, Math.floor(maxDisk * RESERVE_SHARE)), 1)).catch(() => {});
  return () => rm(path, { force: true });
}

export function size(bytes: number): string {
  const power = Math.min(4, Math.max(1, Math.floor(Math.log2(Math.max(bytes, 1)) / 10)));
  return `${Number((bytes / 1024 ** power).toFixed(1))}${'KMGT'[power - 1]}`;
}
