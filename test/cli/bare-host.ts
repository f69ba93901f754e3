import assert from 'node:assert/strict';
import { join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../../harness/package.ts';

/** Runs one of the built programs in that folder. Its PATH is empty, so it can neither install an engine nor boot a cluster. */
export function onBareHost(cwd: string, words: string[], { script = 'main.js', env = {} } = {}) {
  const argv = [join(packageRoot, 'dist/harness/cli', script), ...words];
  return execa(process.execPath, argv, {
    cwd,
    reject: false,
    extendEnv: false,
    env: { PATH: join(cwd, 'nothing'), KUBE_TEARDOWN_HOME: cwd, KUBE_TEARDOWN_AGENT: process.execPath, ...env },
  });
}

export async function assertRefused(cwd: string, words: string[], message: RegExp): Promise<void> {
  const { exitCode, stdout, stderr } = await onBareHost(cwd, words);
  assert.match(stderr, message, `${words.join(' ')}: ${stderr}`);
  assert.doesNotMatch(stderr, /\n\s+at /, 'it prints no stack');
  assert.deepEqual({ exitCode, stdout }, { exitCode: 2, stdout: '' });
}
