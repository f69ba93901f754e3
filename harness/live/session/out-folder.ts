import { randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf, UsageError } from '../../errors.ts';

const OUTPUTS = ['results.json', 'junit.xml', 'report.html', 'history'];

/** Makes the folder for a run's files. An earlier run is never overwritten. */
export async function claimOutFolder(chosen: string | undefined): Promise<string> {
  const stamp = new Date().toISOString().slice(0, 19).replaceAll(':', '').replace('T', '-');
  const out = chosen ?? join('results', `${stamp}-${randomBytes(2).toString('hex')}`);
  const entries = await mkdir(out, { recursive: true })
    .then(() => readdir(out))
    .catch((error: unknown) => {
      throw unusable(out, error);
    });
  const earlier = entries.filter((entry) => OUTPUTS.includes(entry));
  if (earlier.length > 0) throw taken(out, earlier);
  return out;
}

/** For work on a cluster, which writes a kubeconfig there and removes it. */
export async function claimLiveFolder(chosen: string | undefined): Promise<string> {
  const out = await claimOutFolder(chosen);
  if (!existsSync(join(out, 'kubeconfig'))) return out;
  throw new UsageError(
    `${out} has a file named kubeconfig, which a run would replace. Choose another folder with --out.`,
  );
}

/** With its history's folder, which only one of two runs that start at once can make. */
export async function claimRunFolder(chosen: string | undefined): Promise<string> {
  const out = await claimLiveFolder(chosen);
  await mkdir(join(out, 'history')).catch((error: NodeJS.ErrnoException) => {
    throw error.code === 'EEXIST' ? taken(out, ['history']) : unusable(out, error);
  });
  return out;
}

const taken = (out: string, entries: string[]) =>
  new UsageError(`${out} already holds a run (${entries.join(', ')}). Choose another folder with --out.`);

const unusable = (out: string, error: unknown) =>
  new UsageError(`Cannot use "${out}" for the output: ${messageOf(error)}`);
