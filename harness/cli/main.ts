#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EnvironmentError, messageOf, UsageError } from '../errors.ts';
import { guardProcess } from '../live/session/process-guard.ts';
import { flushAndExit, watchOutput } from './output.ts';
import { program } from './program.ts';

const [USAGE, ENVIRONMENT] = [2, 3];

watchOutput();
guardProcess();

let exitCode = 0;
try {
  await program((code) => (exitCode = code)).parseAsync();
} catch (error) {
  exitCode = explain(error);
}
await flushAndExit(exitCode);

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE;
  const expected = error instanceof UsageError || error instanceof EnvironmentError;
  process.stderr.write(`error: ${!expected && error instanceof Error ? error.stack : messageOf(error)}\n`);
  return error instanceof UsageError ? USAGE : ENVIRONMENT;
}
