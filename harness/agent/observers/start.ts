// One timer drives every observer, as it is waking up that costs an idle agent most.
import { existsSync } from 'node:fs';
import type { Daemon, NodeReport } from '../../history/events.ts';
import { AUDIT_LOG, KUBELET_KUBECONFIG, STATIC_POD_FOLDER } from '../paths.ts';
import { withoutPodText } from '../pod-text.ts';
import { installedRuntime, RUNTIME_DAEMON } from '../runtimes/installed.ts';
import { monotonicMs } from '../spool-format.ts';
import type { Spool } from '../spool.ts';
import { lastingState, stateUntilReboot, type State } from '../state.ts';
import { observeAudit } from './audit.ts';
import { observeBlindness, twiceRunning } from './blindness.ts';
import { observeBusy } from './busy.ts';
import { cgroupHierarchy, processesIn } from './cgroups.ts';
import { observeContainers } from './containers.ts';
import { observeDaemons } from './daemons.ts';
import { daemonFinder, SERVICES, STATIC_PODS } from './find-daemon.ts';
import { observeHoldings } from './holdings.ts';
import { observeJournal } from './journal.ts';
import { kubeletRoot } from './kubelet-root.ts';
import { observeLedgers } from './ledger.ts';
import { observeManifests } from './manifests.ts';
import { watchMounts } from './mount-changes.ts';
import { isWithin } from './mount-table.ts';
import { observeMounts } from './mounts.ts';
import { kernelLog, observeOomKills } from './oom-kills.ts';
import { OpenFiles } from './open-files.ts';
import { observeReachability } from './reachability.ts';
import { observeReapedCodes } from './reaped-codes.ts';
import { hiddenMounts, missingAuditLog, missingHoldings, unknownContainer } from './sources.ts';
import { observeTerminationMessages } from './termination-messages.ts';
import { measureUsage } from './usage.ts';
import { observeUses } from './uses.ts';

/** A pod is a guest on nodes that may be full, and looks half as often. */
const TICK_MS = { service: 100, pod: 200 };
const EVERY_TICKS = { heartbeat: 2, holdings: 5, uses: 10, sources: 20, devices: 50, usage: 100 };
/** How many times in a row a source must be found wanting, as it may be for a moment while something starts. */
const PATIENCE = 3;
/** Heartbeats trail by this much, which leaves room to date an audit entry by when it was answered. */
const AUDIT_DELAY_MS = 30;
const API_SERVER_MANIFEST = `${STATIC_POD_FOLDER}/kube-apiserver.yaml`;

/**
 * An agent in a `pod` keeps its state there. It reads no audit log or kernel's log, opens no file in a volume, and leaves the API server
 * alone, as the harness knows when it cannot be reached.
 */
export function startObservers(spool: Spool, pod?: { state: <Value>(name: string) => State<Value> }) {
  const [lasting, untilReboot] = pod ? [pod.state, pod.state] : [lastingState, stateUntilReboot];
  const append = (report: NodeReport) => spool.append(report);
  const runtime = installedRuntime();
  const hierarchy = cgroupHierarchy();
  const blindness = observeBlindness(append, lasting('blind'));
  const openFiles = new OpenFiles();
  const mounts = observeMounts({
    report,
    runtime,
    serial: () => spool.nextSeq,
    state: untilReboot('mount-table'),
    onChange: (storage) => openFiles.noteTable(storage.table, storage),
  });
  const mountChanges = watchMounts(mounts);
  const uses = observeUses({
    report: append,
    runtime,
    openFiles,
    storage: mounts.storage,
    look: mountChanges.look,
    daemons: () => running().map(({ pid }) => pid),
  });
  const mountTable = () => mounts.storage().table;
  const holdings = observeHoldings({
    report,
    runtime,
    hierarchy,
    mountTable,
    helpers: uses.helpers,
    // A large cluster's rules would not fit in the pod's memory, and asking for them can load modules into the kernel.
    ...(pod && { listRules: () => Promise.resolve('') }),
    daemons: () =>
      SERVICES.flatMap((daemon) => {
        const pid = pidOf(daemon);
        return pid ? { name: daemon === RUNTIME_DAEMON ? runtime.name : daemon, pid } : [];
      }),
    state: lasting('sandboxes'),
  });
  const messages = observeTerminationMessages();
  const containers = observeContainers({
    report(event) {
      append(event);
      if (event.kind === 'container' && event.gone) uses.dropEnded(event.pod);
    },
    runtime,
    hierarchy,
    isOwnDisk: (device) => mounts.storage().isOwnDisk(device),
    mountsOf: uses.mountsOf,
    onBundle(id, bundle) {
      holdings.noteBundle(id, bundle);
      messages.noteBundle(id, bundle);
    },
  });
  const isOwnPod = (uid: string) => existsSync(`${kubeletRoot()}/pods/${uid}`);
  const pollOomKills = observeOomKills(append, isOwnPod, pod ? () => [] : kernelLog());
  const reapedCodes = observeReapedCodes(append, runtime);
  const findDaemon = daemonFinder(runtime, containers.live);
  const daemons = observeDaemons(append, findDaemon);
  const manifests = observeManifests(append, STATIC_POD_FOLDER);
  const ledgers = observeLedgers(append);
  const reachability = observeReachability(append, KUBELET_KUBECONFIG);
  const onBusy = observeBusy(report, mounts.deviceAt);
  const pollAudit = observeAudit(AUDIT_LOG, spool, lasting('audit'), blindness.check('audit'));
  const missedContainer = () => containers.problem() ?? unknownContainer(hierarchy, runtime, containers.isLive);
  const checks = Object.entries({
    container: pod ? twiceRunning(missedContainer) : missedContainer,
    holding: () => (containers.live().length > 0 ? missingHoldings(runtime) : undefined),
    mount: () => hiddenMounts(pidOf('kubelet')),
    ...(!pod && { audit: () => missingAuditLog(pidOf('kube-apiserver')) }),
  }).map(([source, problem]) => ({ problem, check: blindness.check(source, PATIENCE) }));
  let isControlPlane = false;
  let processesSeenAt = 0;

  const pidOf = (name: Daemon) => daemons.statuses().find(({ daemon }) => daemon === name)?.pid;
  const running = () => [
    ...daemons.statuses().flatMap(({ daemon, pid }) => (pid ? { name: daemon, pid } : [])),
    { name: 'agent', pid: process.pid },
  ];

  /** Causes come first: a container's death before the unmount that it allows, a kubelet's start before its deeds. */
  function report(event: NodeReport) {
    if (event.kind === 'call') holdings.noteCall(event);
    if (event.kind === 'call' && event.api === 'csi') mountChanges.look();
    if (event.kind === 'call' && event.method === 'StopContainer') manifests.poll();
    if (event.kind === 'exit') pollOomKills();
    if (event.kind === 'exit') holdings.noteExit(event.container);
    if (monotonicMs() > processesSeenAt + 1) pollProcesses();
    append(event.kind === 'exit' ? messages.addTo(event) : event);
    if (event.kind === 'exit') reapedCodes.noteExit(event);
  }

  function pollProcesses() {
    daemons.poll();
    containers.findEnded();
    processesSeenAt = monotonicMs();
  }

  function noticeRole() {
    isControlPlane ||= existsSync(API_SERVER_MANIFEST);
    // In somebody else's cluster etcd, for one, may run elsewhere, and must not be taken to be down.
    const ours = STATIC_PODS.filter((daemon) => (pod ? findDaemon(daemon) : isControlPlane));
    for (const daemon of [...SERVICES, ...ours]) daemons.watch(daemon);
  }

  function pollAll() {
    mountChanges.look();
    containers.findStarted();
    noticeRole();
    pollProcesses();
    uses.poll();
    holdings.poll();
    manifests.poll();
  }

  function endCensus() {
    for (const event of [...reachability.standing(), ...blindness.standing()]) append(event);
    append({
      kind: 'census',
      mounts: mounts.inventory.items.map(({ id }) => id),
      containers: containers.inventory.items.map(({ id }) => id),
      holdings: holdings.inventory.items.map(({ what, id }) => `${what}/${id}`),
      uses: uses.inventory.items.map(({ id }) => id),
      manifests: manifests.inventory.keys,
    });
  }

  function census() {
    pollAll();
    const seq = spool.nextSeq;
    const things = [mounts, containers, uses, holdings, manifests].flatMap(
      ({ inventory }): NodeReport[] => inventory.items,
    );
    for (const event of [...daemons.statuses(), ...things, ...ledgers.current()]) append(event);
    endCensus();
    journal.proveAlive();
    return { seq };
  }

  function mountsAt(folder: string) {
    mountChanges.look();
    return mountTable().filter(({ path }) => isWithin(path, folder)).length;
  }

  function sidecars(isUrgent = false) {
    if (isUrgent) containers.findStarted();
    return containers
      .live()
      .flatMap(({ bundle: { pod, name = '', cgroup, sidecar } }) =>
        sidecar ? { ...sidecar, pod, name, pids: () => processesIn(hierarchy + cgroup) } : [],
      );
  }

  let ticks = 0;
  function tick() {
    const began = monotonicMs();
    const due = (what: keyof typeof EVERY_TICKS) => ticks % EVERY_TICKS[what] === 0;
    ticks++;
    if (isControlPlane && !pod) pollAudit();
    pollProcesses();
    mountChanges.tick();
    containers.findStarted();
    if (!pod) reachability.tick();
    if (due('holdings')) holdings.poll();
    if (due('uses')) {
      pollOomKills();
      reapedCodes.poll();
      uses.poll();
      manifests.poll();
      noticeRole();
      containers.rereadDevices(due('devices') ? 'all' : 'with disks');
      if (!pod) ledgers.poll(uses.folders());
    }
    if (due('sources')) for (const { check, problem } of checks) check(problem());
    if (due('usage')) append(measureUsage(running()));
    if (due('heartbeat')) spool.heartbeat(began - AUDIT_DELAY_MS);
  }

  // At the start everything is new, so one look reports it all.
  pollAll();
  endCensus();
  const check = blindness.check('log', PATIENCE);
  const journal = observeJournal({
    report,
    runtime,
    check,
    onBusy,
    onRuntimeLine: (text) => reapedCodes.noteLine(text),
    censor: pod && withoutPodText,
    cursor: untilReboot('journal'),
  });
  setInterval(tick, pod ? TICK_MS.pod : TICK_MS.service);

  return { report, census, mountsAt, sidecars, onBusy: (path: string) => onBusy(path, monotonicMs()) };
}
