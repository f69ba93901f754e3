// The kernel's own word that it killed a container's process for lack of memory. The runtime can miss that.
// Its log is the host's, so only what it says of this node's pods is taken. It leaves some kills out when
// there are over ten in five seconds.
import { constants, openSync, readSync } from 'node:fs';
import { shortId } from '../../history/short-id.ts';
import { podOfCgroup } from './cgroups.ts';
import type { Report } from './inventory.ts';

const LIMIT = /;memory: usage \d+kB, limit (\d+)kB/;
/** The cgroup that was full, if it was not the host, and that of the victim. */
const KILL = /;oom-kill:.*?(?:oom_memcg=([^,]*))?,task_memcg=([^,]*([0-9a-f]{64})[^,]*),/;
const KIB = 1024;

/** Gives a function that reports the kills in the lines that have come since it was last called. */
export function observeOomKills(report: Report, isOwn: (pod: string) => boolean, lines: () => Iterable<string>) {
  let limit: number | undefined;
  return () => {
    for (const line of lines()) {
      limit = Number(LIMIT.exec(line)?.[1]) * KIB || limit;
      const [, full = '', victim = '', id] = KILL.exec(line) ?? [];
      if (id === undefined) continue;
      const pod = podOfCgroup(victim);
      const limitBytes = podOfCgroup(full) === pod ? limit : undefined;
      if (pod && isOwn(pod)) report({ kind: 'oom', pod, container: shortId(id), limitBytes });
      limit = undefined;
    }
  };
}

/** Each read gives one line. It has none where the node may not read it. */
export function kernelLog(): () => Iterable<string> {
  const buffer = Buffer.alloc(8 * KIB);
  const attempt = (act: () => number) => {
    try {
      return act();
    } catch {
      return 0;
    }
  };
  const file = attempt(() => openSync('/dev/kmsg', constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
  function* lines() {
    for (let size; file && (size = attempt(() => readSync(file, buffer)));) yield buffer.toString('latin1', 0, size);
  }
  // What it has already is of the past.
  Array.from(lines());
  return lines;
}
