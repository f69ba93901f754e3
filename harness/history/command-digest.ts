import { createHash } from 'node:crypto';

/** Tells the few probes of one container apart, and is too short to give a command away. */
export const commandDigest = (command: string[]): string =>
  createHash('sha256').update(JSON.stringify(command)).digest('hex').slice(0, 4);
