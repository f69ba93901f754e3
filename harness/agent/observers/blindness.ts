import type { NodeReport } from '../../history/events.ts';
import type { State } from '../state.ts';
import type { Report } from './inventory.ts';

/** Takes what keeps an observer from seeing, or nothing if all is well. */
export type Check = (problem: string | undefined) => void;

/** Which observers cannot see. The state lets a restarted agent say that one sees again. */
export function observeBlindness(report: Report, state: State<string[]>) {
  const checks: { source: string; problem?: string | undefined }[] = [];
  const blind = new Set(state.load());

  /** A problem counts once it has been given this many times in a row. A source may have several checks. */
  function check(source: string, times = 1): Check {
    const own: (typeof checks)[number] = { source };
    let count = 0;
    checks.push(own);
    return (problem) => {
      count = problem === undefined ? 0 : count + 1;
      if (count > 0 && count < times) return;
      own.problem = problem;
      const reason = reasonFor(source);
      if (blind.has(source) === (reason !== undefined)) return;
      if (!blind.delete(source)) blind.add(source);
      state.save([...blind]);
      report({ kind: 'observer', source, sees: reason === undefined, reason });
    };
  }

  const reasonFor = (source: string) => checks.find((each) => each.source === source && each.problem)?.problem;
  const standing = () =>
    [...blind].map((source): NodeReport => ({ kind: 'observer', source, sees: false, reason: reasonFor(source) }));
  return { check, standing };
}

/** Gives only a problem that the last look found too. When many pods start, each look can catch another half started. */
export function twiceRunning(look: () => string | undefined): () => string | undefined {
  let last: string | undefined;
  return () => {
    const before = last;
    last = look();
    return last === before ? last : undefined;
  };
}
