#!/usr/bin/env node
import { CommanderError } from 'commander';
import { EnvironmentError, messageOf, UsageError } from '../errors.ts';
import { program } from './program.ts';

const [USAGE, ENVIRONMENT] = [2, 3];

// A reader that has gone, as with `| head`, must not end a run before it has cleaned up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

let exitCode = 0;
try {
  await program((code) => (exitCode = code)).parseAsync();
} catch (error) {
  exitCode = explain(error);
}
// A user's scenario may have left a timer or a socket behind.
process.stdout.write('', () => process.stderr.write('', () => process.exit(exitCode)));

function explain(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : USAGE;
  const expected = error instanceof UsageError || error instanceof EnvironmentError;
  process.stderr.write(`error: ${!expected && error instanceof Error ? error.stack : messageOf(error)}\n`);
  return error instanceof UsageError ? USAGE : ENVIRONMENT;
}
