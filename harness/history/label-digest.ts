import { createHash } from 'node:crypto';

/** Labels are free text, so a history keeps only this of a key or a value. */
export const labelDigest = (text: string): string => createHash('sha256').update(text).digest('base64url').slice(0, 6);
