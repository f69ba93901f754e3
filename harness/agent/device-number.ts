/** From Linux's `dev_t` to such as `7:3`. The minor's low byte is kept below the major, and the rest of it above. */
export function deviceNumber(dev: bigint): string {
  return `${(dev >> 8n) & 0xfffn}:${(dev & 0xffn) | ((dev >> 12n) & 0xffffff00n)}`;
}
