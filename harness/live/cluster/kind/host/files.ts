import { constants } from 'node:fs';
import { copyFile, link, mkdir, realpath, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { command } from './command.ts';

/** Writes text files under `root`. Those that start with `#!` are made executable. */
export async function writeTree(root: string, files: Record<string, string>): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    const path = join(root, name);
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

/** For a file that its owner may rewrite while a cluster lives. */
export async function copyInto(source: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await copyFile(source, target, constants.COPYFILE_FICLONE);
}

/** For a file that never changes. A hard link costs nothing, and outlives the cache. */
export async function linkInto(source: string, target: string): Promise<void> {
  await mkdir(dirname(target), { recursive: true });
  await link(await realpath(source), target).catch(() => copyInto(source, target));
}

export interface Libraries {
  loader?: string;
  shared: string[];
}

/** What the host's loader maps to run a program. Even some "static" ones need the loader itself. */
export async function librariesOf(program: string): Promise<Libraries> {
  const list = (path: string) => command('ldd', [path]).catch(() => '');
  const listing = await list(program);
  const paths = (text: string) => [...text.matchAll(/(?:=> |^\s+)(\/.*) \(0x/gm)].map((match) => match[1] ?? '');
  const isLoader = (path: string) => /\/ld-[^/]*$/.test(path);
  const loader = /statically linked/.test(listing) ? paths(await list('/bin/sh')) : paths(listing);
  return { loader: loader.find(isLoader), shared: paths(listing).filter((path) => !isLoader(path)) };
}
