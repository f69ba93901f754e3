import type { NodeReport } from '../../history/events.ts';
import { namesIn, readText } from './files.ts';
import { parseStat } from './process-stat.ts';

export function measureUsage(named: { name: string; pid: number }[]): NodeReport {
  const processes = named.flatMap(({ name, pid }) => {
    const descriptors = namesIn(`/proc/${pid}/fd`).length;
    const stat = parseStat(readText(`/proc/${pid}/stat`));
    const kibibytes = /^VmRSS:\s*(\d+)/m.exec(readText(`/proc/${pid}/status`) ?? '')?.[1];
    if (!stat || !kibibytes) return [];
    return { name, rssBytes: Number(kibibytes) * 1024, descriptors, cpuSeconds: stat.cpuSeconds };
  });
  return { kind: 'usage', processes };
}
