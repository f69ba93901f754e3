// A folder that stands for a node's root, and what the agent finds in it.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { observeHoldings } from '../../harness/agent/observers/holdings.ts';
import { parseMountTable } from '../../harness/agent/observers/mount-table.ts';
import { stateIn } from '../../harness/agent/state.ts';
import { containerd } from '../../harness/agent/runtimes/containerd.ts';

export const SANDBOX = 'a'.repeat(64);
export const UID = '01234567-0123-0123-0123-0123456789ab';
export const NETNS = `cni-${UID}`;
export const BUNDLE = {
  pod: UID,
  name: undefined,
  cgroup: '',
  rawDevices: [],
  netns: NETNS,
  sandbox: undefined,
  paths: [],
};

export function holdingsIn(root: string, table = '', now?: () => number, runtime = containerd) {
  const state = stateIn<[string, string][]>(join(root, 'state'));
  const mountTable = () => parseMountTable(table);
  const holdings = observeHoldings({
    report() {},
    runtime,
    root,
    hierarchy: root,
    mountTable,
    helpers: () => [7],
    daemons: () => [
      { name: runtime.name, pid: 2 },
      { name: 'kubelet', pid: 3 },
    ],
    now,
    state,
  });
  const held = () => (holdings.poll(), holdings.inventory.items.map(({ what, id, pod }) => `${what} ${id} ${pod}`));
  return { ...holdings, held };
}

export function put(root: string, path: string, text = '') {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}
