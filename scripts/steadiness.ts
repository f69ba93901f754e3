// Whether runs of the same scenarios agree, some of them on a host that is busy with something else.
import { availableParallelism } from 'node:os';
import { Worker } from 'node:worker_threads';
import type { Result } from '../harness/judging/judge/results.ts';

const LONGEST_LOAD_MS = 30 * 60_000;
const SPIN = `for (const end = Date.now() + ${LONGEST_LOAD_MS}; Date.now() < end; );`;

export interface Trial {
  busy: boolean;
  results: Pick<Result, 'scenario' | 'verdict'>[];
}

/** The load is threads of this process, so it cannot outlive it. */
export async function withBusyCores<T>(work: () => Promise<T>): Promise<T> {
  const threads = Array.from({ length: availableParallelism() }, () => new Worker(SPIN, { eval: true }));
  try {
    return await work();
  } finally {
    await Promise.all(threads.map((thread) => thread.terminate()));
  }
}

/** A line for each scenario whose verdicts differ. Only a busy run may be `inconclusive` where the others are not. */
export function changedVerdicts(trials: Trial[]): string[] {
  const scenarios = new Set(trials.flatMap(({ results }) => results.map(({ scenario }) => scenario)));
  return [...scenarios].flatMap((id) => {
    const verdicts = trials.map(({ results }) => results.find(({ scenario }) => scenario === id)?.verdict ?? 'absent');
    const counted = verdicts.filter((verdict, index) => !(trials[index]!.busy && verdict === 'inconclusive'));
    return new Set(counted).size > 1 ? `${id} was ${verdicts.join(', ')}` : [];
  });
}
