// One timer drives every observer, as it is waking up that costs an idle agent most.
import { existsSync } from 'node:fs';
import type { NodeReport } from '../../history/events.ts';
import { AUDIT_LOG, LEDGER_FILE, STATIC_POD_FOLDER } from '../paths.ts';
import { monotonicMs } from '../spool-format.ts';
import type { Spool } from '../spool.ts';
import { lastingState, stateUntilReboot } from '../state.ts';
import { observeAudit } from './audit.ts';
import { observeBusy } from './busy.ts';
import { cgroupHierarchy } from './cgroups.ts';
import { observeContainers, type LiveContainer } from './containers.ts';
import { observeDaemons } from './daemons.ts';
import { daemonFinder, SERVICES, STATIC_PODS } from './find-daemon.ts';
import { observeHoldings } from './holdings.ts';
import { observeJournal } from './journal.ts';
import { observeLedgers } from './ledger.ts';
import { watchMounts } from './mount-changes.ts';
import { observeMounts } from './mounts.ts';
import { measureUsage } from './usage.ts';

const TICK_MS = 100;
const EVERY_TICKS = { heartbeat: 2, holdings: 5, volumes: 10, devices: 50, usage: 100 };
/** Heartbeats trail by this much, which leaves room to date an audit entry by when it was answered. */
const AUDIT_DELAY_MS = 30;
const API_SERVER_MANIFEST = `${STATIC_POD_FOLDER}/kube-apiserver.yaml`;

export function startObservers(spool: Spool) {
  const append = (report: NodeReport) => spool.append(report);
  const hierarchy = cgroupHierarchy();
  const holdings = observeHoldings({ report, hierarchy, state: lastingState('sandboxes') });
  const mounts = observeMounts({ report, serial: () => spool.nextSeq, state: stateUntilReboot('mounts') });
  const mountChanges = watchMounts(mounts);
  const { isOwnDisk } = mounts;
  const containers = observeContainers({ report: append, hierarchy, isOwnDisk, onSandbox: holdings.noteSandbox });
  const daemons = observeDaemons(append, daemonFinder(containers.live));
  const ledgers = observeLedgers(append);
  const onBusy = observeBusy(report, mounts.deviceAt);
  const pollAudit = observeAudit(AUDIT_LOG, spool, lastingState('audit'));
  let isControlPlane = false;
  let processesSeenAt = 0;

  /** Causes come first: a container's death before the unmount that it allows, a kubelet's start before its deeds. */
  function report(event: NodeReport) {
    if (event.kind === 'call' && event.api === 'csi') mountChanges.look();
    if (monotonicMs() > processesSeenAt + 1) pollProcesses();
    append(event);
  }

  function pollProcesses() {
    daemons.poll();
    containers.findEnded();
    processesSeenAt = monotonicMs();
  }

  function noticeRole() {
    isControlPlane ||= existsSync(API_SERVER_MANIFEST);
    for (const daemon of isControlPlane ? [...SERVICES, ...STATIC_PODS] : SERVICES) daemons.watch(daemon);
  }

  function pollAll() {
    mountChanges.look();
    containers.findStarted();
    noticeRole();
    pollProcesses();
    holdings.poll();
  }

  function endCensus() {
    append({
      kind: 'census',
      mounts: mounts.inventory.items.map(({ id }) => id),
      containers: containers.inventory.items.map(({ id }) => id),
      holdings: holdings.inventory.items.map(({ what, id }) => `${what}/${id}`),
    });
  }

  function census() {
    pollAll();
    const seq = spool.nextSeq;
    const things = [mounts, containers, holdings].flatMap(({ inventory }): NodeReport[] => inventory.items);
    for (const event of [...daemons.statuses(), ...things, ...ledgers.current()]) append(event);
    endCensus();
    return { seq };
  }

  let ticks = 0;
  function tick() {
    const began = monotonicMs();
    const due = (what: keyof typeof EVERY_TICKS) => ticks % EVERY_TICKS[what] === 0;
    ticks++;
    if (isControlPlane) pollAudit();
    pollProcesses();
    mountChanges.tick();
    containers.findStarted();
    if (due('holdings')) holdings.poll();
    if (due('volumes')) {
      noticeRole();
      containers.rereadDevices(due('devices') ? 'all' : 'with volumes');
      ledgers.poll(ledgerPaths(containers.live()));
    }
    if (due('usage')) {
      const running = daemons.statuses().flatMap(({ daemon, pid }) => (pid ? { name: daemon, pid } : []));
      append(measureUsage([...running, { name: 'agent', pid: process.pid }]));
    }
    if (due('heartbeat')) spool.heartbeat(began - AUDIT_DELAY_MS);
  }

  // At the start everything is new, so one look reports it all.
  pollAll();
  endCensus();
  observeJournal({ report, onBusy, cursor: stateUntilReboot('journal') });
  setInterval(tick, TICK_MS);

  return { report, census, onBusy: (path: string) => onBusy(path, monotonicMs()) };
}

/** Through the container's own root, as its mount may be the only one that the node has left. */
function ledgerPaths(containers: LiveContainer[]): Map<string, string> {
  const paths = new Map<string, string>();
  for (const { pid, volumes } of containers) {
    for (const { device, root, path } of volumes) {
      if (root === '/') paths.set(device, `/proc/${pid}/root${path}/${LEDGER_FILE}`);
    }
  }
  return paths;
}
