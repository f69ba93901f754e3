// What the commands that can be resumed have in common.
import { randomInt } from 'node:crypto';
import { resolve } from 'node:path';
import { UsageError } from '../errors.ts';
import type { Target } from '../live/session/with-cluster.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { targetsOf } from './targets.ts';

const RANDOM_SEEDS = 1_000_000;

/** The settings that a soak and a sweep both save. */
export function savedSettings(kind: string, flags: JudgingFlags & ClusterFlags & { seed?: number; workers: number }) {
  const { seed = randomInt(RANDOM_SEEDS), workers, strict = false, keep = false } = flags;
  checkWorkers(kind, flags);
  const [target, another]: (Target | undefined)[] = targetsOf(flags);
  if (!target || another) throw new UsageError(`A ${kind} runs on one release, and --k8s is "${flags.k8s}"`);
  return { target, workers, seed, strict, keep, knownIssues: flags.knownIssues?.map((file) => resolve(file)) };
}

export function checkWorkers(kind: string, { workers = 2 }: ClusterFlags): void {
  if (workers < 2) throw new UsageError(`A ${kind} moves volumes between nodes, so --workers must be at least 2`);
}

/** The flags given with --resume, as changes to the saved settings. Only the `changeable` ones may be among them. */
export function changesOnResume<Flags extends JudgingFlags>(path: string, flags: Flags, changeable: string[]): Flags {
  const fixed = Object.keys(flags).filter((name) => !changeable.includes(name));
  if (fixed.length > 0)
    throw new UsageError(`--resume takes ${spelled(fixed)} from ${path}. It accepts only ${spelled(changeable)}.`);
  const knownIssues = flags.knownIssues?.map((file) => resolve(file));
  return { ...flags, ...(knownIssues && { knownIssues }) };
}

const spelled = (names: string[]): string =>
  names.map((name) => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`).join(', ');
