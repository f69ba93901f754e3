import { isAscii } from 'node:buffer';
import { createReadStream } from 'node:fs';
import { createGunzip } from 'node:zlib';
import { messageOf, UsageError } from '../errors.ts';
import { statRegularFile } from './regular-file.ts';
import { NOT_A_HISTORY } from './header.ts';
import { MAX_LINE_LENGTH, MAX_SEGMENT_BYTES } from './segments.ts';
import { stepwise } from './stepwise.ts';

/** At worst, this much unzips to a thousand times its size. */
const READ_BYTES = 32 * 1024;
const CHUNK_BYTES = 512 * 1024;
/** Strings this small stay out of V8's space for large objects, and most have only ASCII, which parses faster. */
const PIECE_BYTES = 32 * 1024;
const MOST_BYTES_PER_CHARACTER = 3;
const ENDS_EARLY = 'Z_BUF_ERROR';
const NEWLINE = 0x0a;
const NOTHING = Buffer.alloc(0);
const HEADER_OPENING = '{"history":"kube-teardown"';

/**
 * The whole lines of a segment, some at a time. The unfinished line that a killed writer leaves is dropped.
 * `onTorn` is called at the end if it stops short of its checksum, or inside a line.
 */
export async function* linesOf(path: string, onTorn = () => {}): AsyncGenerator<string[]> {
  let [count, bytes] = [0, 0];
  let rest = NOTHING;
  const tooLong = () => badLine(path, count + 1, `the line is longer than the limit of ${MAX_LINE_LENGTH} characters`);
  try {
    for await (const chunk of unzipped(path)) {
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
    if (rest.length > 0) onTorn();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== ENDS_EARLY)
      throw error instanceof UsageError ? error : unreadable(path, count + 1, error);
    onTorn();
  }
  if (rest.toString().length > MAX_LINE_LENGTH) throw tooLong();
  if (count === 0 && !HEADER_OPENING.startsWith(rest.toString('utf8', 0, HEADER_OPENING.length)))
    throw badLine(path, 1, NOT_A_HISTORY);
}

export const badLine = (path: string, line: number, cause: string): UsageError =>
  new UsageError(`${path}, line ${line}: ${cause}`);

async function* unzipped(path: string) {
  await statRegularFile(path);
  const gunzip = stepwise(createGunzip({ chunkSize: CHUNK_BYTES }));
  for await (const input of createReadStream(path, { highWaterMark: READ_BYTES })) yield* await gunzip(input);
  yield* await gunzip();
}

/** A line that is longer than a piece is a piece of its own. */
function endOfPiece(text: Buffer): number {
  const within = text.lastIndexOf(NEWLINE, PIECE_BYTES);
  return within >= 0 ? within : text.indexOf(NEWLINE);
}

function unreadable(path: string, line: number, error: unknown) {
  if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_'))
    return new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  const what = line === 1 ? 'the file is damaged or is not gzip' : 'the compressed data is damaged near or before here';
  return badLine(path, line, `${what} (${messageOf(error)})`);
}
