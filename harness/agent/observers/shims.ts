import { existsSync } from 'node:fs';
import { shortId } from '../../history/short-id.ts';
import { readText } from './files.ts';

const CONTAINER_ID = /(?:^|\0)([0-9a-f]{64})(?:\0|$)/;

/**
 * Gives a function that names the container or sandbox for which each of these helpers of the runtime was started.
 * A `runc exec` and the conmon of an exec name theirs as a shim does.
 */
export function shimLister(root = ''): (pids: number[]) => { pid: number; id: string }[] {
  let known = new Map<number, string | undefined>();
  const examine = (pid: number) => CONTAINER_ID.exec(readText(`${root}/proc/${pid}/cmdline`) ?? '')?.[1];
  return (pids) => {
    // The list of helpers may be a second old, and a shim that ends on time must not be seen to outlast its bundle.
    const live = pids.filter((pid) => existsSync(`${root}/proc/${pid}`));
    known = new Map(live.map((pid) => [pid, known.get(pid) ?? examine(pid)]));
    return [...known].flatMap(([pid, id]) => (id ? { pid, id: shortId(id) } : []));
  };
}
