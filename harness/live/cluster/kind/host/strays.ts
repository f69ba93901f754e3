// A command runs in a process group of its own, which outlives a harness that is killed. The long ones are written
// down, so that they can be stopped before what they were making is removed.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { isInUse, type Owner, ownerFor, signalGroup, statusOf } from '../../../host/process.ts';
import { stateFolder } from './folders.ts';

const MARK = 'KUBE_TEARDOWN_PARENT';
/** Long enough for an engine to finish starting a node on a loaded host. */
const PATIENCE_MS = 60_000;
const POLL_MS = 50;

/** For the command's environment. A group's id alone could be another's by the time it is read. */
export const markOf = ({ pid, started }: Owner = ownerFor()): Record<string, string> => ({
  [MARK]: `${pid}/${started}`,
});

/** Gives what strikes it out again. */
export function noteGroup(group: number): () => void {
  const path = join(notesFolder(), `${process.pid}-${group}`);
  try {
    mkdirSync(notesFolder(), { recursive: true });
    writeFileSync(path, JSON.stringify({ owner: ownerFor(), group }));
  } catch {
    // The command is running already. A state folder that cannot be written is reported when a cluster is claimed.
    return () => {};
  }
  return () => rmSync(path, { force: true });
}

/** Stops the commands whose harness has died, and gives how many were still running. */
export async function stopStrays(): Promise<number> {
  const stopped = await Promise.all(
    notes().map(async ({ path, owner, group }) => {
      if (isInUse({ owner })) return false;
      const isOurs = membersOf(group).some((pid) => isMarked(pid, owner));
      if (isOurs) await stopGroup(group);
      rmSync(path, { force: true });
      return isOurs;
    }),
  );
  return stopped.filter(Boolean).length;
}

/** Returns once no process of the group is left, or all have been sent SIGKILL and had time to go. */
export async function stopGroup(group: number, patienceMs = PATIENCE_MS): Promise<void> {
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    if (!signalGroup(group, signal)) return;
    const deadline = performance.now() + patienceMs;
    while (performance.now() < deadline) {
      if (membersOf(group).length === 0) return;
      await delay(POLL_MS);
    }
  }
}

const notesFolder = () => join(stateFolder(), 'commands');

function notes() {
  return attempt(() => readdirSync(notesFolder()), []).flatMap((name) => {
    const path = join(notesFolder(), name);
    return attempt(
      () => [{ ...(JSON.parse(readFileSync(path, 'utf8')) as { owner: Owner; group: number }), path }],
      [],
    );
  });
}

const membersOf = (group: number) =>
  attempt(() => readdirSync('/proc'), [])
    .map(Number)
    .filter((pid) => pid > 0 && statusOf(pid)?.group === group);

const isMarked = (pid: number, owner: Owner) =>
  attempt(() => readFileSync(`/proc/${pid}/environ`, 'latin1'), '')
    .split('\0')
    .includes(`${MARK}=${markOf(owner)[MARK]}`);

/** For what may go at any moment. */
function attempt<T>(read: () => T, otherwise: T): T {
  try {
    return read();
  } catch {
    return otherwise;
  }
}
