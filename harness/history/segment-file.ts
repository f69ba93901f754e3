import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { constants, createGzip } from 'node:zlib';
import { stepwise } from './stepwise.ts';

export type SegmentFile = Awaited<ReturnType<typeof createSegment>>;

/**
 * One gzip member that is readable after every write: a member for each would forget its dictionary once a second.
 * Fails if the file exists.
 */
export async function createSegment(path: string) {
  const file = await open(path, 'wx');
  await syncFolder(dirname(path));
  const gzip = stepwise(createGzip({ flush: constants.Z_SYNC_FLUSH }));
  const bytes = { onDisk: 0, ofText: 0 };

  async function write(text?: Buffer) {
    const data = Buffer.concat(await gzip(text));
    await file.appendFile(data);
    bytes.onDisk += data.length;
    bytes.ofText += text?.length ?? 0;
  }

  return {
    bytes,
    write: (lines: string) => write(Buffer.from(lines)),
    sync: () => file.datasync(),
    abandon: () => file.close(),
    /** Adds the checksum. Without it the segment reads as torn. */
    async finish() {
      await write();
      await file.datasync();
      await file.close();
    },
  };
}

/** After a power cut, a new file exists only if its folder was synced too. */
async function syncFolder(path: string) {
  const folder = await open(path, 'r');
  // Some network filesystems cannot sync a folder, which is no reason to stop recording.
  await folder.sync().catch(() => {});
  await folder.close();
}
