// Users' scenarios and lists run in this process. Left to Node, they could end it with 0, which means a pass, or with 1,
// which means a violation, and leave the faults and the cluster standing.
import { syncBuiltinESMExports } from 'node:module';
import { messageOf } from '../../errors.ts';
import { NO_PROOF } from '../../judging/report/exit-code.ts';

/** Something that no caller could catch. Its `cause`, if it has one, shows where it came from. */
type Handler = (failure: Error) => void;

const nodeExit: (code: number) => never = process.exit.bind(process);
const handlers: Handler[] = [];
let hasFailed = false;

/** For a program's entry point. From here on it ends through `exit`, and an event loop that empties is a failure. */
export function guardProcess(runner = { exitsWithOne: false, onEmptyLoop: failAsStuck }): void {
  process.on('unhandledRejection', (cause) =>
    fail(`a promise that nothing awaited failed: ${messageOf(cause)}`, cause),
  );
  process.on('uncaughtException', (cause) => fail(`a callback threw: ${messageOf(cause)}`, cause));
  process.on('beforeExit', () => (handlers.length > 0 ? failAsStuck() : runner.onEmptyLoop()));
  process.exit = function refuse(code) {
    // uvu ends this way, with --bail or when a file cannot be loaded.
    if (code === 1 && runner.exitsWithOne && handlers.length === 0) exit(code);
    const call = new Error(`process.exit(${code ?? ''}) was called`);
    Error.captureStackTrace(call, refuse);
    fail(`${call.message}; your code must return or throw instead`, call);
    throw call;
  };
  syncBuiltinESMExports();
}

/** The newest handler takes the first failure, until it is removed. With none there is nothing to clean up, so it exits. */
export function onStrayFailure(handler: Handler): () => void {
  handlers.push(handler);
  return () => void handlers.splice(handlers.indexOf(handler), 1);
}

export function printStrayFailure({ message, cause }: Error): void {
  const frames = cause instanceof Error ? (cause.stack?.match(/\n\s+at .*/g) ?? []) : [];
  process.stderr.write(`error: ${message}${frames.join('')}\n`);
}

/** The harness's own way out. No listener can change the code, and after a stray failure it is never 0. */
export function exit(code: number): never {
  const settled = code || (hasFailed ? NO_PROOF : 0);
  process.exit = () => nodeExit(settled);
  syncBuiltinESMExports();
  process.on('exit', () => (process.exitCode = settled));
  try {
    nodeExit(settled);
  } finally {
    // A listener threw. They are called only once.
    nodeExit(settled);
  }
}

function failAsStuck(): void {
  if (hasFailed) exit(NO_PROOF);
  fail('an await never settles, as nothing is left running that could settle it');
  // The handler may start nothing, and then only this brings the event loop round again.
  setImmediate(() => {});
}

function fail(message: string, cause?: unknown): void {
  const failure = new Error(message, { cause });
  const handler = handlers.at(-1);
  if (!hasFailed) (handler ?? printStrayFailure)(failure);
  hasFailed = true;
  if (!handler) exit(NO_PROOF);
}
