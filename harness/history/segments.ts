// How a history lies on disk: numbered, gzipped JSON Lines files, each opening with a header line.

/** In characters. Real lines are a few hundred long, and the longest some tens of thousands. */
export const MAX_LINE_LENGTH = 8 * 1024 * 1024;
/** Real events nest four deep. */
export const MAX_NESTING = 500;

/** The text at which the writer begins the next segment. */
export const SEGMENT_BYTES = 64 * 1024 * 1024;
/** It leaves room for the write that crosses SEGMENT_BYTES, even one with the longest line. */
export const MAX_SEGMENT_BYTES = 2 * SEGMENT_BYTES;

const NUMBER_DIGITS = 6;

export const segmentName = (segment: number): string => `${String(segment).padStart(NUMBER_DIGITS, '0')}.jsonl.gz`;

/** The numbers of the segments among a folder's entries, in order. */
export const segmentsAmong = (names: string[]): number[] =>
  names
    .filter((name) => Number.parseInt(name) > 0 && name === segmentName(Number.parseInt(name)))
    .map((name) => Number.parseInt(name))
    .sort((a, b) => a - b);
