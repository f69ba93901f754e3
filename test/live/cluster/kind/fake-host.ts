// A host with scripted programs in place of an engine, for the paths that need a registry or Docker to run for real.
import assert from 'node:assert/strict';
import { readFile, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { onPath } from '../../../../harness/live/host/path.ts';
import { writeTree } from '../../../../harness/live/cluster/kind/host/files.ts';
import type { ClusterRecord } from '../../../../harness/live/cluster/kind/host/record.ts';

interface Context {
  defer: (cleanUp: () => unknown) => void;
  folder: () => Promise<string>;
}

const REAL_PROGRAMS = ['sh', 'cat', 'touch', 'sleep', 'ldd'];

export const quiet = { signal: new AbortController().signal, progress: () => {} };

/** Each program is the body of a shell script. No real engine is on the PATH until the test ends. */
export async function fakeHost({ defer, folder }: Context, programs: Record<string, string> = {}) {
  const home = await folder();
  const log = join(home, 'calls');
  const scripts = Object.entries(programs).map(([name, body]) => [
    `bin/${name}`,
    `#!/bin/sh\necho "${name} $*" >>"${log}"\ncd "${home}"\n${body}\n`,
  ]);
  await writeTree(home, { calls: '', 'bin/.keep': '', ...Object.fromEntries(scripts) });
  for (const name of REAL_PROGRAMS) await symlink(onPath(name) ?? name, join(home, 'bin', name));
  const before = { ...process.env };
  defer(() => {
    for (const name of Object.keys(process.env)) if (!(name in before)) delete process.env[name];
    Object.assign(process.env, before);
  });
  Object.assign(process.env, { PATH: join(home, 'bin'), KUBE_TEARDOWN_HOME: home, KUBE_TEARDOWN_ENGINE: '' });
  return { home, calls: async () => (await readFile(log, 'utf8')).split('\n').filter(Boolean) };
}

export const recordOf = (name: string, changes: Partial<ClusterRecord> = {}): ClusterRecord => ({
  name,
  id: `${name}-0123456789ab`,
  engine: 'podman',
  image: 'node',
  workloadImage: 'busybox',
  kubernetes: 'v1.34.3',
  createdAt: '2026-01-01T00:00:00.000Z',
  settings: [],
  workers: 2,
  inputs: 'inputs',
  booted: true,
  ...changes,
});

export async function failureOf(work: () => unknown): Promise<Error> {
  try {
    await work();
  } catch (error) {
    assert.ok(error instanceof Error);
    return error as Error;
  }
  throw new Error('Expected a failure');
}
