// One gzip member that is readable after every write. A member for each flush would forget its dictionary once a
// second, so each write is instead a run of deflate blocks primed with the text before it and ended by a sync flush.
import { type FileHandle, open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { constants, crc32, deflateRaw } from 'node:zlib';

// RFC 1952: the magic number, deflate, no flags, no time, Unix.
const GZIP_HEADER = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0, 0, 3]);
// RFC 1951: an empty block with the "final" bit set.
const FINAL_BLOCK = Buffer.from([3, 0]);
const WINDOW_BYTES = 32 * 1024;

const deflate = promisify(deflateRaw);

export class SegmentFile {
  /** On disk. */
  bytes = 0;
  /** Before compression. */
  textBytes = 0;
  #crc = 0;
  #window = Buffer.alloc(0);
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
    const first = this.bytes === 0;
    const blocks = await deflate(text, {
      finishFlush: constants.Z_SYNC_FLUSH,
      ...(first ? {} : { dictionary: this.#window }),
    });
    await this.#append(first ? Buffer.concat([GZIP_HEADER, blocks]) : blocks);
    this.#crc = crc32(text, this.#crc);
    this.#window = Buffer.concat([this.#window, text.subarray(-WINDOW_BYTES)]).subarray(-WINDOW_BYTES);
    this.textBytes += text.length;
  }

  sync(): Promise<void> {
    return this.#file.datasync();
  }

  /** Adds the checksum. Without it the segment reads as torn. */
  async finish(): Promise<void> {
    const trailer = Buffer.alloc(8);
    trailer.writeUInt32LE(this.#crc, 0);
    trailer.writeUInt32LE(this.textBytes, 4);
    await this.#append(Buffer.concat([FINAL_BLOCK, trailer]));
    await this.sync();
    await this.abandon();
  }

  abandon(): Promise<void> {
    return this.#file.close();
  }

  async #append(data: Buffer) {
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
