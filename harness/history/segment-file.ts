import { type FileHandle, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { constants, createGzip } from 'node:zlib';
import { stepwise } from './stepwise.ts';

/** One gzip member that is readable after every write. A member for each would forget its dictionary once a second. */
export class SegmentFile {
  /** On disk. */
  bytes = 0;
  /** Before compression. */
  textBytes = 0;
  readonly #gzip = stepwise(createGzip({ flush: constants.Z_SYNC_FLUSH }));
  readonly #file: FileHandle;

  private constructor(file: FileHandle) {
    this.#file = file;
  }

  /** Fails if the file exists. */
  static async create(path: string): Promise<SegmentFile> {
    const file = await open(path, 'wx');
    await syncFolder(dirname(path));
    return new SegmentFile(file);
  }

  async write(lines: string): Promise<void> {
    const text = Buffer.from(lines);
    await this.#append(await this.#gzip(text));
    this.textBytes += text.length;
  }

  sync(): Promise<void> {
    return this.#file.datasync();
  }

  /** Adds the checksum. Without it the segment reads as torn. */
  async finish(): Promise<void> {
    await this.#append(await this.#gzip());
    await this.sync();
    await this.abandon();
  }

  abandon(): Promise<void> {
    return this.#file.close();
  }

  async #append(chunks: Buffer[]) {
    const data = Buffer.concat(chunks);
    await this.#file.appendFile(data);
    this.bytes += data.length;
  }
}

/** After a power cut, a new file exists only if its folder was synced too. */
async function syncFolder(path: string) {
  const folder = await open(path, 'r');
  // Some network filesystems cannot sync a folder, which is no reason to stop recording.
  await folder.sync().catch(() => {});
  await folder.close();
}
