import type { Results } from '../../judging/judge/results.ts';
import { SECOND } from '../../judging/kubernetes/timers.ts';
import { writeResultsJson } from '../../judging/report/files.ts';
import type { Recorder } from '../observe/recorder.ts';

const FIRST_AFTER = 5 * SECOND;
const EVERY = 60 * SECOND;

/** Keeps results.json current, and gives what stops that. A disk that fails is reported through the history. */
export function saveInterimResults(recorder: Recorder, { path, command }: { path: string; command: string }) {
  let writing = Promise.resolve();
  const save = () => {
    writing = writing.then(() => writeResultsJson(path, interimResults(recorder, command))).catch(() => {});
    timer = setTimeout(save, EVERY);
  };
  let timer = setTimeout(save, FIRST_AFTER);
  return (): Promise<void> => {
    clearTimeout(timer);
    return writing;
  };
}

/** This is what a SIGKILL leaves, so it never says that the command's own run passed. */
export function interimResults(recorder: Recorder, command: string): Results {
  const all = recorder.results();
  const reason = `the ${command} has not ended: it is running, or can be resumed`;
  const results = all.results.map((result) =>
    result.run === command && result.verdict !== 'violated'
      ? { ...result, verdict: 'inconclusive' as const, reason }
      : result,
  );
  return { ...all, results };
}
