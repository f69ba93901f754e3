// The exit code that a container's parent got from the kernel, to hold the runtime's answer against.
// It is looked for only once the runtime has answered, and may come later than that.
import type { NodeReport } from '../../history/events.ts';
import { shortId } from '../../history/short-id.ts';
import type { Runtime } from '../runtimes/runtime.ts';
import { monotonicMs } from '../spool-format.ts';
import { namesIn, readText } from './files.ts';
import type { Report } from './inventory.ts';

const PATIENCE_MS = 60_000;
/** Far more than can exit while a kubelet is not asking. */
const MOST_REMEMBERED = 2000;

export function observeReapedCodes(report: Report, { reaped }: Pick<Runtime, 'reaped'>, now = monotonicMs) {
  const logged = new Map<string, number>();
  const awaited = new Map<string, { pod: string; since: number }>();

  function codeOf(container: string): number | undefined {
    if ('inLine' in reaped) return logged.get(container);
    const id = namesIn(reaped.folder).find((name) => shortId(name) === container);
    const text = id && readText(`${reaped.folder}/${id}/${reaped.file}`);
    return text && /^\d{1,3}$/.test(text) ? Number(text) : undefined;
  }

  function look(container: string, pod: string, since: number) {
    const exitCode = codeOf(container);
    if (exitCode !== undefined || now() - since > PATIENCE_MS) awaited.delete(container);
    if (exitCode !== undefined) report({ kind: 'reaped', pod, container, exitCode });
  }

  return {
    noteExit({ pod, container }: Extract<NodeReport, { kind: 'exit' }>) {
      awaited.set(container, { pod, since: now() });
      look(container, pod, now());
    },
    /** Takes a line of the runtime's journal. */
    noteLine(text: string) {
      const found = 'inLine' in reaped ? reaped.inLine(text) : undefined;
      if (!found) return;
      if (logged.set(shortId(found.id), found.exitCode).size > MOST_REMEMBERED)
        logged.delete(logged.keys().next().value!);
    },
    poll() {
      for (const [container, { pod, since }] of awaited) look(container, pod, since);
    },
  };
}
