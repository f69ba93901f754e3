import { shortId } from '../../history/short-id.ts';
import { readText } from './files.ts';

const CONTAINER_ID = /(?:^|\0)([0-9a-f]{64})(?:\0|$)/;

/** Gives a function that names the containers and sandboxes for which these helpers of the runtime were started. */
export function shimLister(root = ''): (pids: number[]) => string[] {
  let known = new Map<number, string | undefined>();
  const examine = (pid: number) => CONTAINER_ID.exec(readText(`${root}/proc/${pid}/cmdline`) ?? '')?.[1];
  return (pids) => {
    known = new Map(pids.map((pid) => [pid, known.get(pid) ?? examine(pid)]));
    return [...known.values()].flatMap((id) => (id ? shortId(id) : []));
  };
}
