import { closeSync, openSync, readSync } from 'node:fs';

/** In bytes. The longest real lines, a census or an audit entry, have some tens of thousands. */
export const LONGEST_LINE = 4 << 20;
const NEWLINE = 0x0a;
let buffer = Buffer.alloc(256 << 10);

/** Reads a file that another process appends lines to. A line that is too long is passed over. */
export class LineFile {
  readonly descriptor: number;
  /** Where the first line that has not been given yet begins. */
  offset: number;
  #isSkipping = false;

  constructor(path: string, offset = 0) {
    this.descriptor = openSync(path, 'r');
    this.offset = offset;
  }

  /** The next buffer's worth of whole lines, and none at the end of the file. */
  read(): string[] {
    for (;;) {
      const length = readSync(this.descriptor, buffer, 0, buffer.length, this.offset);
      const end = length === 0 ? -1 : buffer.lastIndexOf(NEWLINE, length - 1);
      if (end >= 0) {
        const lines = buffer.toString('utf8', 0, end).split('\n');
        this.offset += end + 1;
        if (this.#isSkipping) lines.shift();
        this.#isSkipping = false;
        if (lines.length > 0) return lines;
      } else if (length < buffer.length) return [];
      else if (length < LONGEST_LINE) buffer = Buffer.alloc(length * 2);
      else {
        this.offset += length;
        this.#isSkipping = true;
      }
    }
  }

  close(): void {
    closeSync(this.descriptor);
  }
}
