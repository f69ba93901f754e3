import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { pipeline } from 'node:stream';
import { constants, createGunzip } from 'node:zlib';
import { messageOf, UsageError } from '../errors.ts';
import { statRegularFile } from './regular-file.ts';
import { MAX_LINE_LENGTH, MAX_SEGMENT_BYTES } from './segments.ts';

const CHUNK_BYTES = 512 * 1024;
/** Strings this small stay out of V8's space for large objects, and most have only ASCII, which parses faster. */
const PIECE_BYTES = 32 * 1024;
const MOST_BYTES_PER_CHARACTER = 3;
const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);
const HEADER_OPENING = '{"history":"kube-teardown"';

/** The whole lines of a segment, some at a time. The unfinished line that a killed writer leaves is dropped. */
export class SegmentText {
  /** It stops short of its checksum, or inside a line. Known once it has been read to its end. */
  isTorn = false;
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string[]> {
    const path = this.#path;
    let [count, bytes] = [0, 0];
    let rest = NOTHING;
    const tooLong = () =>
      badLine(path, count + 1, `the line is longer than the limit of ${MAX_LINE_LENGTH} characters`);
    try {
      for await (const chunk of await unzipped(path)) {
        bytes += chunk.length;
        if (bytes > MAX_SEGMENT_BYTES)
          throw badLine(path, count + 1, `the segment unzips to more than the limit of ${MAX_SEGMENT_BYTES} bytes`);
        let unread = chunk;
        for (let end = endOfPiece(unread); end >= 0; end = endOfPiece(unread)) {
          const piece = rest.length > 0 ? Buffer.concat([rest, unread.subarray(0, end)]) : unread.subarray(0, end);
          const lines = piece.toString(isAscii(piece) ? 'latin1' : 'utf8').split('\n');
          if (lines[0]!.length > MAX_LINE_LENGTH) throw tooLong();
          [rest, unread] = [NOTHING, unread.subarray(end + 1)];
          count += lines.length;
          yield lines;
        }
        rest = Buffer.concat([rest, unread]);
        if (rest.length > MOST_BYTES_PER_CHARACTER * MAX_LINE_LENGTH) throw tooLong();
      }
      this.isTorn = rest.length > 0 || !(await endsWithLength(path, bytes));
    } catch (error) {
      throw error instanceof UsageError ? error : unreadable(path, count + 1, error);
    }
    if (rest.toString().length > MAX_LINE_LENGTH) throw tooLong();
    if (count === 0 && !HEADER_OPENING.startsWith(rest.toString('utf8', 0, HEADER_OPENING.length)))
      throw badLine(path, 1, 'this is not a kube-teardown history');
  }
}

export const badLine = (path: string, line: number, cause: string): UsageError =>
  new UsageError(`${path}, line ${line}: ${cause}`);

async function unzipped(path: string): Promise<AsyncIterable<Buffer>> {
  await statRegularFile(path);
  // With this finishFlush, input that ends early is not an error. Bad data and a bad checksum still are.
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: CHUNK_BYTES });
  // The pipeline's errors surface through the iteration.
  return pipeline(createReadStream(path), gunzip, () => {});
}

/** A line that is longer than a piece is a piece of its own. */
function endOfPiece(text: Buffer): number {
  const within = text.lastIndexOf(NEWLINE, PIECE_BYTES);
  return within >= 0 ? within : text.indexOf(NEWLINE);
}

/** RFC 1952: the last four bytes of a whole file are the length of its text. */
async function endsWithLength(path: string, length: number): Promise<boolean> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const { buffer } = await file.read(Buffer.alloc(4), 0, 4, Math.max(0, size - 4));
    return length > 0 && buffer.readUInt32LE() === length;
  } finally {
    await file.close();
  }
}

function unreadable(path: string, line: number, error: unknown) {
  if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_'))
    return new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  const what = line === 1 ? 'the file is damaged or is not gzip' : 'the compressed data is damaged near or before here';
  return badLine(path, line, `${what} (${messageOf(error)})`);
}
