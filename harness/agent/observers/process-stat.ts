/** USER_HZ, which is the same on every architecture that kind runs on. */
const TICKS_PER_SECOND = 100;

interface ProcessStat {
  command: string;
  state: 'running' | 'paused' | 'down';
  parent: number;
  cpuSeconds: number;
}

/** Reads /proc/PID/stat, in which the command may itself hold spaces and brackets. */
export function parseStat(text: string | undefined): ProcessStat | undefined {
  if (!text) return undefined;
  const end = text.lastIndexOf(')');
  const fields = text.slice(end + 2).split(' ', 13);
  return {
    command: text.slice(text.indexOf('(') + 1, end),
    state: stateOf(text),
    parent: Number(fields[1]),
    cpuSeconds: (Number(fields[11]) + Number(fields[12])) / TICKS_PER_SECOND,
  };
}

export function stateOf(stat: string | undefined): ProcessStat['state'] {
  const letter = stat?.[stat.lastIndexOf(')') + 2];
  if (letter === undefined || letter === 'Z' || letter === 'X') return 'down';
  return letter === 'T' ? 'paused' : 'running';
}
