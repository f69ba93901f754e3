import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { rm, stat } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { pack } from 'tar-stream';
import { sha256Of } from '../host/cache.ts';
import { goArchitecture } from '../host/facts.ts';
import { librariesOf } from '../host/files.ts';

export interface ImageRecipe {
  name: string;
  /** The host's program. The image has it in /usr/local/bin, with the libraries that it loads. */
  program: string;
  /** Its name there, if not its own. */
  as?: string;
  /** More of the host's programs or files, to lie beside it. */
  others?: string[];
  /** Files, by their paths in the image. */
  texts?: Record<string, string>;
  command: string[];
  /** Names in /bin that lead to the program. */
  aliases?: string[];
}

type Entry = { name: string } & ({ file: string } | { text: string } | { link: string } | { folderMode: number });

/** Writes an image of one program in the format of `docker save`, with no engine. */
export async function writeImageArchive(archive: string, recipe: ImageRecipe): Promise<void> {
  const layer = `${archive}.layer`;
  try {
    await writeTar(layer, await layerEntries(recipe));
    const digest = await sha256Of(layer);
    // containerd locks an import by its files' names, so archives that shared one would be loaded in turn.
    const layerName = `${digest}.tar`;
    const config = JSON.stringify({
      architecture: goArchitecture(),
      os: 'linux',
      config: { Env: ['PATH=/usr/local/bin:/bin'], Cmd: recipe.command },
      rootfs: { type: 'layers', diff_ids: [`sha256:${digest}`] },
    });
    const configName = `${createHash('sha256').update(config).digest('hex')}.json`;
    const manifest = [{ Config: configName, RepoTags: [recipe.name], Layers: [layerName] }];
    await writeTar(archive, [
      { name: 'manifest.json', text: JSON.stringify(manifest) },
      { name: configName, text: config },
      { name: layerName, file: layer },
    ]);
  } finally {
    await rm(layer, { force: true });
  }
}

async function layerEntries({ program, as, others = [], texts = {}, aliases = [] }: ImageRecipe): Promise<Entry[]> {
  const libraries = await Promise.all([program, ...others].map(librariesOf));
  const loader = libraries.find((each) => each.loader)?.loader;
  const shared = [...new Set(libraries.flatMap((each) => each.shared))];
  const installed = `usr/local/bin/${as ?? basename(program)}`;
  const entries: Entry[] = [
    { name: installed, file: program },
    ...others.map((file) => ({ name: `usr/local/bin/${basename(file)}`, file })),
    ...Object.entries(texts).map(([path, text]) => ({ name: path.slice(1), text })),
    ...(loader ? [{ name: loader.slice(1), file: loader }] : []),
    // Every loader looks in /lib, wherever the host keeps them.
    ...shared.map((file) => ({ name: `${file.startsWith('/lib64/') ? 'lib64' : 'lib'}/${basename(file)}`, file })),
    ...aliases.map((alias) => ({ name: `bin/${alias}`, link: `/${installed}` })),
  ];
  const folders = [...new Set(entries.flatMap(({ name }) => parentsOf(name)))];
  return [{ name: 'tmp', folderMode: 0o1777 }, ...folders.map((name) => ({ name, folderMode: 0o755 })), ...entries];
}

const parentsOf = (path: string): string[] => (path.includes('/') ? [...parentsOf(dirname(path)), dirname(path)] : []);

async function writeTar(path: string, entries: Entry[]) {
  const tar = pack();
  const fill = async () => {
    for (const entry of entries) {
      const header = { name: entry.name, mtime: new Date(0), mode: 0o755 };
      if ('text' in entry) tar.entry(header, entry.text);
      else if ('link' in entry) tar.entry({ ...header, type: 'symlink', linkname: entry.link });
      else if ('folderMode' in entry) tar.entry({ ...header, type: 'directory', mode: entry.folderMode });
      else {
        const { size } = await stat(entry.file);
        await pipeline(createReadStream(entry.file, { highWaterMark: 1 << 20 }), tar.entry({ ...header, size }));
      }
    }
    tar.finalize();
  };
  await Promise.all([pipeline(tar, createWriteStream(path)), fill().catch((error: Error) => tar.destroy(error))]);
}
