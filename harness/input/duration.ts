// Strict on purpose: a duration that is misread costs a weekend.
import { InvalidArgumentError } from 'commander';

const MS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000 };
const DURATION = /^(?:(\d+(?:\.\d+)?)d)?(?:(\d+(?:\.\d+)?)h)?(?:(\d+(?:\.\d+)?)m)?(?:(\d+(?:\.\d+)?)s)?$/;
/** The certificates that kubeadm makes last a year. */
const LONGEST_DAYS = 300;
const SIZE = /^(\d+(?:\.\d+)?) ?([KMGT])(?:i?B|i)?$/i;
const SIZE_UNITS = 'KMGT';

/** Milliseconds, from a second to 300 days. */
export function parseDuration(text: string): number {
  const ms = parseOffset(text);
  if (ms < MS.s) throw new InvalidArgumentError('Expected at least 1s.');
  return ms;
}

/** Like a duration, but it may be zero. */
export function parseOffset(text: string): number {
  const typed = text.trim();
  if (typed === '0') return 0;
  const parts = typed === '' ? undefined : DURATION.exec(typed)?.slice(1);
  if (!parts) throw new InvalidArgumentError('Expected a duration such as 45s, 90m, 1h30m or 7d.');
  const ms = Math.round(Object.values(MS).reduce((sum, unit, index) => sum + unit * Number(parts[index] ?? 0), 0));
  if (ms > LONGEST_DAYS * MS.d) throw new InvalidArgumentError(`Expected at most ${LONGEST_DAYS}d.`);
  return ms;
}

/** Bytes. Every unit is a power of 1024. */
export function parseSize(text: string): number {
  const [, count, unit = ''] = SIZE.exec(text.trim()) ?? [];
  const bytes = Math.round(Number(count) * 1024 ** (SIZE_UNITS.indexOf(unit.toUpperCase()) + 1));
  if (!Number.isSafeInteger(bytes) || bytes < 1024)
    throw new InvalidArgumentError('Expected a size such as 500M or 20G.');
  return bytes;
}
