// Whether a container wrote a termination message. The file is never opened, as what it says may be secret.
import { lstatSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import type { Bundle } from './bundle.ts';

type Exit = Extract<NodeReport, { kind: 'exit' }>;

/** Far more than a node runs at once. */
const MOST_REMEMBERED = 2000;

export function observeTerminationMessages() {
  /** A bundle may have gone by the time that the runtime tells of the exit. */
  const files = new Map<string, string>();

  return {
    noteBundle(id: string, { messageFile }: Pick<Bundle, 'messageFile'>) {
      if (messageFile && files.set(shortId(id), messageFile).size > MOST_REMEMBERED)
        files.delete(files.keys().next().value!);
    },
    /** Asked before the kubelet has the runtime's answer, and so before it reads the file. */
    addTo(exit: Exit): Exit {
      const file = files.get(exit.container);
      files.delete(exit.container);
      return file && isFilled(file) ? { ...exit, wroteMessage: true } : exit;
    },
  };
}

function isFilled(path: string): boolean {
  try {
    const stats = lstatSync(path);
    return stats.isFile() && stats.size > 0;
  } catch {
    // No message is owed for a file that cannot be seen.
    return false;
  }
}
