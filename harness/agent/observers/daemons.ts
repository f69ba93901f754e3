import type { Daemon, NodeReport } from '../../history/events.ts';
import { ProcessFile } from './files.ts';
import type { Report } from './inventory.ts';
import { stateOf } from './process-stat.ts';

type Status = Extract<NodeReport, { kind: 'daemon' }>;

/** `find` is asked for a daemon's process only while it has none. */
export function observeDaemons(report: Report, find: (daemon: Daemon) => number | undefined) {
  const watched = new Map<Daemon, { status?: Status; process?: { pid: number; stat: ProcessFile } }>();

  function poll() {
    for (const [daemon, entry] of watched) {
      const tell = (state: Status['state'], pid?: number) => {
        if (entry.status?.state === state && entry.status.pid === pid) return;
        entry.status = { kind: 'daemon', daemon, state, pid };
        report(entry.status);
      };
      if (entry.process) {
        const state = stateOf(entry.process.stat.read());
        tell(state, state === 'down' ? undefined : entry.process.pid);
        if (state !== 'down') continue;
        entry.process.stat.close();
        entry.process = undefined;
      }
      const pid = find(daemon);
      const stat = pid === undefined ? undefined : new ProcessFile(pid, 'stat');
      const state = stateOf(stat?.read());
      if (pid && stat && state !== 'down') entry.process = { pid, stat };
      else stat?.close();
      tell(state, entry.process?.pid);
    }
  }

  return {
    poll,
    watch: (daemon: Daemon) => void watched.set(daemon, watched.get(daemon) ?? {}),
    statuses: () => [...watched.values()].flatMap(({ status }) => status ?? []),
  };
}
