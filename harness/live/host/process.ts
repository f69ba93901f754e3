import { readFileSync } from 'node:fs';
import { hostBootId } from '../../agent/spool-format.ts';

const GROUP_FIELD = 2;
const START_TIME_FIELD = 19;

/** A process id alone could be another process's by now. */
export interface Owner {
  pid: number;
  started: string;
}

export const ownerFor = (pid = process.pid): Owner => ({ pid, started: startOf(pid) ?? '' });

export const isInUse = ({ owner }: { owner?: Owner }): boolean =>
  owner !== undefined && startOf(owner.pid) === owner.started;

/** Undefined for a process that has ended. */
export function statusOf(pid: number): { group: number; startTime: string } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : { group: Number(fields[GROUP_FIELD]), startTime: fields[START_TIME_FIELD]! };
  } catch {
    return undefined;
  }
}

function startOf(pid: number) {
  const status = statusOf(pid);
  return status && `${hostBootId()}/${status.startTime}`;
}

/** False if none of the group is left. */
export function signalGroup(leader: number | undefined, name: NodeJS.Signals): boolean {
  try {
    return leader !== undefined && process.kill(-leader, name);
  } catch {
    return false;
  }
}
