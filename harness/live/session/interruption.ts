import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';
import { NO_PROOF } from '../../judging/report/exit-code.ts';
import { exit, onStrayFailure, printStrayFailure } from './process-guard.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** make and npm pass on a Ctrl-C that the terminal has already sent to the whole group. */
const SAME_KEYPRESS_MS = 1000;

export interface Interruption {
  signal: AbortSignal;
  /** 128 plus the number of the signal that came, or 3 after a stray failure. */
  exitCode(): number;
  /** Nothing is left to clean up, so from now on a stray failure exits at once. */
  release: () => void;
}

/** The first signal asks for an orderly end. A later one exits at once, and leaves the cluster to `clean`. */
export function interruptions(): Interruption {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  let first: { code: number; at: number } | undefined;
  for (const name of SIGNALS) {
    process.on(name, () => {
      if (first && performance.now() - first.at > SAME_KEYPRESS_MS) {
        process.stderr.write('Stopping at once. Run kube-teardown clean to remove what is left.\n');
        exit(first.code);
      }
      if (first) return;
      first = { code: 128 + constants.signals[name], at: performance.now() };
      process.stderr.write(`${name}: healing faults, writing the results and cleaning up\n`);
      controller.abort(new Error(`interrupted by ${name}`));
    });
  }
  const release = onStrayFailure((failure) => {
    printStrayFailure(failure);
    first ??= { code: NO_PROOF, at: performance.now() };
    controller.abort(failure);
  });
  return { signal: controller.signal, exitCode: () => first?.code ?? 0, release };
}
