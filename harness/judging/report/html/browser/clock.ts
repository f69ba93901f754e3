/** Such as `+12.1s` or `+2d3h4m5.6s`. */
export function clock(ms: number, digits: number): string {
  const size = Math.abs(ms);
  const sign = ms < 0 ? '-' : '+';
  if (size < 1e6) return `${sign}${(size / 1000).toFixed(digits)}s`;
  const parts = { d: size / 864e5, h: (size / 36e5) % 24, m: (size / 6e4) % 60 };
  const whole = Object.entries(parts).map(([unit, count]) => (count >= 1 ? Math.floor(count) + unit : ''));
  return `${sign}${whole.join('')}${((size % 6e4) / 1000).toFixed(digits)}s`;
}
