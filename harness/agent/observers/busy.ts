import { namesIn, processIds, readLink, readText } from './files.ts';
import type { Report } from './inventory.ts';
import { kubeletRoot } from './kubelet-root.ts';

/** One refusal can be told several times, by the driver and in the kubelet's lines. A retry comes 500 ms on at least. */
const SAME_ATTEMPT_MS = 400;
const MOST_HOLDERS = 20;
/** umount's words, and EBUSY as glibc, musl, Go and Node spell it. */
const BUSY = /(?:target|device) is busy|resource busy/i;
/** Removing a folder gives EBUSY too, so an unmount must be named. */
const REFUSAL = /(?:target|device) is busy|^(?=.*(?:un?mount|teardown|unpublish|unstage)).*resource busy/is;
/** The kubelet's own, of a folder that it took to be unmounted. */
const REMOVAL = /^(?!.*rpc error).*\b(?:remove|unlinkat|rmdir) \/\S*: device or resource busy/;
const NAMED_BY_UMOUNT =
  /umount: (?:can't unmount )?(\/.*?): (?:(?:target|device) is busy|(?:device or )?resource busy)/i;
const REST_OF_PATH = /^[^\s"'‘’\\]*[^\s"'‘’\\:,.\]]/;

export const saysBusy = (error: string): boolean => BUSY.test(error);

/** The mount that a line of the kubelet's says could not be unmounted. */
export function busyPathIn(line: string): string | undefined {
  if (!REFUSAL.test(line) || REMOVAL.test(line)) return undefined;
  const at = line.indexOf(`${kubeletRoot()}/`);
  return NAMED_BY_UMOUNT.exec(line)?.[1] ?? (at < 0 ? undefined : REST_OF_PATH.exec(line.slice(at))?.[0]);
}

export function observeBusy(report: Report, deviceAt: (path: string) => string | undefined) {
  const refusedAt = new Map<string, number>();
  return (path: string, at: number): void => {
    for (const [other, then] of refusedAt) if (at - then > SAME_ATTEMPT_MS) refusedAt.delete(other);
    if (refusedAt.has(path)) return;
    refusedAt.set(path, at);
    report({ kind: 'busy', path, device: deviceAt(path), holders: holdersOf(path) });
  };
}

/** Reads links and follows none, so that looking never makes a mount busy. */
function holdersOf(path: string) {
  const holds = (pid: number) =>
    ['cwd', 'root', 'exe', ...namesIn(`/proc/${pid}/fd`).map((fd) => `fd/${fd}`)].some((link) =>
      `${readLink(`/proc/${pid}/${link}`)}/`.startsWith(`${path}/`),
    );
  return processIds()
    .filter(holds)
    .slice(0, MOST_HOLDERS)
    .map((pid) => ({ pid, command: readText(`/proc/${pid}/comm`)?.trim() ?? '' }));
}
