import { setMaxListeners } from 'node:events';
import { constants } from 'node:os';
import { messageOf } from '../../errors.ts';
import { NO_PROOF } from '../../judging/report/exit-code.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
/** make and npm pass on a Ctrl-C that the terminal has already sent to the whole group. */
const SAME_KEYPRESS_MS = 1000;

export interface Interruption {
  signal: AbortSignal;
  /** 128 plus the number of the signal that came, or 3 after a stray failure. */
  exitCode(): number;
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
        process.exit(first.code);
      }
      if (first) return;
      first = { code: 128 + constants.signals[name], at: performance.now() };
      process.stderr.write(`${name}: healing faults, writing the results and cleaning up\n`);
      controller.abort(new Error(`interrupted by ${name}`));
    });
  }
  // Node would exit at once with 1, which means a violation, and leave the faults and the cluster standing.
  const onStrayFailure = (what: string) => (error: unknown) => {
    if (first) return;
    first = { code: NO_PROOF, at: performance.now() };
    const sentence = what[0]!.toUpperCase() + what.slice(1);
    process.stderr.write(`${sentence}: ${error instanceof Error ? error.stack : String(error)}\n`);
    controller.abort(new Error(`${what}: ${messageOf(error)}`));
  };
  process.on('unhandledRejection', onStrayFailure('a promise that nothing awaited failed'));
  process.on('uncaughtException', onStrayFailure('a callback threw'));
  return { signal: controller.signal, exitCode: () => first?.code ?? 0 };
}
