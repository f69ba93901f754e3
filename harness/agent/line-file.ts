import { closeSync, openSync, readSync } from 'node:fs';

const NEWLINE = 0x0a;
let buffer = Buffer.alloc(256 << 10);

/** Reads a file that another process appends lines to. */
export class LineFile {
  readonly descriptor: number;
  /** Where the first line that has not been given yet begins. */
  offset: number;

  constructor(path: string, offset = 0) {
    this.descriptor = openSync(path, 'r');
    this.offset = offset;
  }

  /** The next buffer's worth of whole lines, and none at the end of the file. */
  read(): string[] {
    const length = readSync(this.descriptor, buffer, 0, buffer.length, this.offset);
    const end = length === 0 ? -1 : buffer.lastIndexOf(NEWLINE, length - 1);
    if (end >= 0) {
      this.offset += end + 1;
      return buffer.toString('utf8', 0, end).split('\n');
    }
    if (length < buffer.length) return [];
    buffer = Buffer.alloc(buffer.length * 2);
    return this.read();
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
