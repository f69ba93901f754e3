// The chance that a depth-2 sweep tries, within its first plans, the faults of each known bug that needs two.
// It needs no cluster, and so says nothing of whether the bug then shows. The corpus is taken to be of no help.
// Usage: search-odds.ts [PLANS] [SEEDS]
import { pathToFileURL } from 'node:url';
import { Search, type SearchSettings } from '../harness/live/modes/sweep/search.ts';

const CSI = '(filesystem|subpath|sidecar|stubborn|pre-stop|hanging-pre-stop|once)';
const DELETED = '(delete|force-delete|evict|delete-namespace)';
const STAGE = 'after-node-stage-volume';
const SANDBOX = 'before-run-pod-sandbox';
const PUBLISH = 'before-repeated-node-publish-volume';
const LIST = 'before-repeated-list-pod-sandbox';

/** The beginnings of the ids of the plans that do what each one's report or scenario does. */
export const TWO_FAULT_BUGS = {
  '#135929': `${CSI}/${STAGE}/lasting-error/${STAGE}/failing-driver/${STAGE}/${DELETED}/`,
  '#110670': `${CSI}/running/kill-kubelet/${PUBLISH}/lasting-final-error/${PUBLISH}/delete/`,
  'containerd#12130': `[^/]+/${SANDBOX}/failing-cni-add/${SANDBOX}/failing-cni-del/`,
  '#121937': `${CSI}/running/delete/before-node-unstage-volume/(lasting-(final-)?error|busy-global-mount)/before-node-unstage-volume/kill-kubelet/`,
  '#101791': `${CSI}/running/stop-kubelet/running/truncate-volume-data/running/force-delete/`,
  '#105536': `${CSI}/running/lose-mounts/running/restart-driver/running/force-delete/`,
  '#130335': `${CSI}/running/delete-claim/running/kill-kubelet/`,
  '#120150': `${CSI}/running/kill-kubelet/${LIST}/long-partition/`,
  '#118321': 'once/before-start-container/stop-kubelet/before-start-container/kill-sandbox/running/',
};

export function firstPlans(settings: Pick<SearchSettings, 'seed' | 'choice'>, count: number): string[] {
  const search = new Search({ ...settings, depth: 2, patterns: [] }, []);
  return Array.from({ length: count }, () => search.next([])!);
}

export const triesAmong = (ids: string[], bug: string): boolean =>
  ids.some((id) => new RegExp(`^sweep/${bug}`).test(id));

if (import.meta.url === pathToFileURL(process.argv[1]!).href) {
  const [count = 600, seeds = 100] = process.argv.slice(2).map(Number);
  const [ordered, uniform] = (['ordered', 'uniform'] as const).map((choice) =>
    Array.from({ length: seeds }, (_, seed) => firstPlans({ seed, choice }, count)),
  );
  const share = (sweeps: string[][], bug: string) => sweeps.filter((ids) => triesAmong(ids, bug)).length / seeds;
  const rows = Object.entries(TWO_FAULT_BUGS).map(([name, bug]) => [
    name,
    { ordered: share(ordered!, bug), uniform: share(uniform!, bug) },
  ]);
  console.table(Object.fromEntries(rows));
}
