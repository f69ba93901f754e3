import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { constants, createGunzip } from 'node:zlib';
import { messageOf, UsageError } from '../errors.ts';
import { MAX_LINE_LENGTH } from './segments.ts';

const CHUNK_BYTES = 128 * 1024;
const HEADER_OPENING = '{"history":"kube-teardown"';

/** The whole lines of a segment, a chunk at a time. The unfinished line that a killed writer leaves is dropped. */
export async function* linesOf(path: string): AsyncGenerator<string[]> {
  // With this finishFlush, input that ends early is not an error. Bad data and a bad checksum still are.
  const gunzip = createGunzip({ finishFlush: constants.Z_SYNC_FLUSH, chunkSize: CHUNK_BYTES });
  const decoder = new StringDecoder();
  let count = 0;
  let unfinished = '';
  try {
    // The pipeline's errors surface through the iteration.
    for await (const chunk of pipeline(createReadStream(path), gunzip, () => {})) {
      const lines = decoder.write(chunk as Buffer).split('\n');
      lines[0] = unfinished + lines[0]!;
      if (lines[0].length > MAX_LINE_LENGTH)
        throw badLine(path, count + 1, `the line is longer than the limit of ${MAX_LINE_LENGTH} characters`);
      unfinished = lines.pop()!;
      count += lines.length;
      if (lines.length > 0) yield lines;
    }
  } catch (error) {
    throw error instanceof UsageError ? error : unreadable(path, count + 1, error);
  }
  if (count === 0 && !HEADER_OPENING.startsWith(unfinished.slice(0, HEADER_OPENING.length)))
    throw badLine(path, 1, 'this is not a kube-teardown history');
}

export const badLine = (path: string, line: number, cause: string): UsageError =>
  new UsageError(`${path}, line ${line}: ${cause}`);

function unreadable(path: string, line: number, error: unknown) {
  if (!(error as NodeJS.ErrnoException).code?.startsWith('Z_'))
    return new UsageError(`Cannot read ${path}: ${messageOf(error)}`);
  const what = line === 1 ? 'the file is damaged or is not gzip' : 'the compressed data is damaged near or before here';
  return badLine(path, line, `${what} (${messageOf(error)})`);
}
