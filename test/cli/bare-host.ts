import assert from 'node:assert/strict';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../../harness/package.ts';

/** Its PATH is empty, so a program can neither install an engine nor boot a cluster. */
const bareEnvironment = (cwd: string) => ({
  PATH: join(cwd, 'nothing'),
  KUBE_TEARDOWN_HOME: cwd,
  KUBE_TEARDOWN_AGENT: process.execPath,
});

/** Runs one of the built programs in that folder. */
export function onBareHost(cwd: string, words: string[], { script = 'main.js', env = {} } = {}) {
  const argv = [join(packageRoot, 'dist/harness/cli', script), ...words];
  return execa(process.execPath, argv, {
    cwd,
    reject: false,
    extendEnv: false,
    env: { ...bareEnvironment(cwd), ...env },
  });
}

/** For arguments that need a shell's pipes or redirections. */
export function inBareShell(cwd: string, line: string) {
  const program = [process.execPath, join(packageRoot, 'dist/harness/cli/main.js')];
  const options = { cwd, reject: false, extendEnv: false, env: bareEnvironment(cwd) };
  return execa('/bin/bash', ['--norc', '-o', 'pipefail', '-c', `"$@" ${line}`, 'bash', ...program], options);
}

export async function assertRefused(cwd: string, words: string[], message: RegExp): Promise<void> {
  const { exitCode, stdout, stderr } = await onBareHost(cwd, words);
  assert.match(stderr, message, `${words.join(' ')}: ${stderr}`);
  assert.doesNotMatch(stderr, /\n\s+at /, 'it prints no stack');
  assert.deepEqual({ exitCode, stdout }, { exitCode: 2, stdout: '' });
}
