// A node has the NoExecute taint for its Ready condition while it is not Ready, and no longer. Part of taints-evict-on-time.
// https://kubernetes.io/docs/concepts/architecture/nodes/#rate-limits-on-eviction
import type { NodeRecord } from '../../history/records.ts';
import { UNREADY_TAINTS } from '../kubernetes/taints.ts';
import { NODE_MONITOR_PERIOD, NODE_TAINT_PERIOD } from '../kubernetes/timers.ts';
import type { Change, StoredObject } from '../world/stored-objects.ts';
import type { World } from '../world/world.ts';
import type { Debt } from './controller-check.ts';
import { about, hasListed, isActive } from './stored-queries.ts';

/** With more, a zone may be partly disrupted, which slows or stops its tainting. Zones are not recorded. */
const MOST_UNREADY = 2;
/** A pass acts on the condition that the one before it left. */
const NOTICE = 2 * NODE_MONITOR_PERIOD;

const CLAUSES = {
  'not-tainted': {
    timers: NOTICE + MOST_UNREADY * NODE_TAINT_PERIOD,
    problem: 'was not Ready, and did not get the NoExecute taint that evicts its pods',
  },
  'taint-left': { timers: NOTICE, problem: 'was Ready, and kept the NoExecute taint of a node that is not' },
};

interface Standing {
  record: NodeRecord;
  /** One that has never reported has a minute more, and may be no machine at all. */
  wasReady: boolean;
  owed?: { clause: keyof typeof CLAUSES; since: number };
}

/** `minds` tells whether those taints would ever evict a pod. */
export function unreadyTaints(world: World, minds: (pod: StoredObject) => boolean) {
  const nodes = new Map<string, Standing>();

  function note({ t, object: { record }, gone }: Change): void {
    if (!record.node) return;
    const known = nodes.get(record.uid);
    if (gone) nodes.delete(record.uid);
    else nodes.set(record.uid, { ...known, record: record.node, wasReady: known?.wasReady || record.node.ready });
    const isTainting = taintsAtFullRate([...nodes.values()].map((each) => each.record));
    for (const node of nodes.values()) {
      const clause = clauseOf(node, isTainting);
      if (clause !== node.owed?.clause) node.owed = clause && { clause, since: t };
    }
  }

  function* owed(): Iterable<Debt> {
    // An older history does not give a taint's effect.
    if (!hasListed(world, 'PersistentVolumeClaim')) return;
    for (const { record, owed: debt } of nodes.values()) {
      if (!debt) continue;
      const pods = world.stored
        .ofKind('Pod')
        .filter((pod) => pod.record.pod!.node === record.name && isActive(pod) && minds(pod));
      if (pods.length === 0) continue;
      const { timers, problem } = CLAUSES[debt.clause];
      yield {
        clause: debt.clause,
        // A taint that came and went between two looks starts the deadline again.
        uid: `${record.uid}/${debt.since}`,
        subject: about(world, ...pods),
        timers,
        pause: timers,
        message: `${record.name} ${problem}`,
      };
    }
  }

  return { note, owed };
}

/** With no Ready node that counts, the controller suspects its own connection, and takes every such taint off. */
const taintsAtFullRate = (nodes: NodeRecord[]): boolean =>
  nodes.some(({ ready, excludedFromDisruption }) => ready && !excludedFromDisruption) &&
  nodes.filter(({ ready }) => !ready).length <= MOST_UNREADY;

function clauseOf({ record, wasReady }: Standing, isTainting: boolean): keyof typeof CLAUSES | undefined {
  const isTainted = record.noExecute?.some(({ key }) => UNREADY_TAINTS.includes(key));
  if (record.ready) return isTainted ? 'taint-left' : undefined;
  return wasReady && isTainting && !isTainted ? 'not-tainted' : undefined;
}
