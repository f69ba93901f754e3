// Stands where a cluster would, to test the harness's own logic. It says nothing about Kubernetes.
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { ApiException } from '@kubernetes/client-node';
import type { Daemon, Event, Untimed } from '../../../harness/history/events.ts';
import { Judge } from '../../../harness/judging/judge/judge.ts';
import type { ClusterNode } from '../../../harness/live/cluster/types.ts';
import { Outages } from '../../../harness/live/scenario/script/outages.ts';
import { RunningScript } from '../../../harness/live/scenario/script/running-script.ts';
import type { ObservedCluster } from '../../../harness/live/scenario/script/observed-cluster.ts';
import type { Recorder } from '../../../harness/live/observe/recorder.ts';
import { Waits } from '../../../harness/live/observe/waits.ts';

export const DEVICE = '7:3';
const PACKED_DEVICE = '1795';
export const CONFIGURATION = '/var/lib/kubelet/config.yaml';
const DAEMONS: Daemon[] = ['kubelet', 'containerd', 'kube-controller-manager'];

type Patch = { spec?: { unschedulable?: boolean; taints?: { key: string }[] }; metadata?: { labels?: object } };

/** A second passes at each turn of the event loop. `effects` is what faults have done and nothing has undone. */
export function mockCluster(defer: (cleanUp: () => unknown) => void) {
  const judge = new Judge({ startedAt: new Date(0).toISOString(), knownIssues: [] });
  const { world } = judge;
  const events: Event[] = [];
  const listeners = new Set<(event: Event) => void>();
  const effects = new Set<string>();
  const commands: string[] = [];
  /** The kubelet's configuration and the files beside it, which all nodes share here. */
  const files = new Map([[CONFIGURATION, 'maxPods: 110\nfeatureGates: {Old: true}\n']]);
  const taints = new Map<string, string[]>();
  /** While `ignores`, whatever is asked succeeds and has no effect. A command that matches `refuses` fails. */
  const quirks: { ignores?: boolean; refuses?: RegExp; configz?: string; flush?: () => Promise<unknown> } = {};
  let [now, pids] = [0, 100];

  function emit(untimed: Untimed) {
    const event = { t: now, ...untimed };
    events.push(event);
    judge.take(event);
    for (const listener of listeners) listener(event);
  }
  function set(effect: string, on: unknown, ...reports: Untimed[]) {
    if (quirks.ignores) return;
    effects[on ? 'add' : 'delete'](effect);
    reports.forEach(emit);
  }
  const setDaemon = (node: string, daemon: Daemon, state: 'running' | 'paused' | 'down', pid = ++pids) =>
    set(`${node} ${daemon}`, state !== 'running', { kind: 'daemon', node, daemon, state, pid });

  /** Gives the output, or `false` for a failure. */
  function run(node: string, argv: string[], input = ''): string | false | void {
    const [line, last] = [argv.join(' '), argv.at(-1)!];
    const { daemons, containers } = world.node(node);
    commands.push(line);
    if (quirks.refuses?.test(line)) return false;
    if (last.startsWith(CONFIGURATION)) return onFile(argv, input);
    if (line.endsWith('poweroff')) return set(`${node} off`, true, { kind: 'power', node, on: false });
    if (/^systemctl \w+ (kubelet|containerd)$/.test(line)) {
      if (argv[1] === 'start' && daemons.get(last as Daemon)?.state !== 'down') return;
      return setDaemon(node, last as Daemon, argv[1] === 'stop' ? 'down' : 'running');
    }
    if (argv[0] === 'kill') {
      const daemon = DAEMONS.find((each) => daemons.get(each)?.pid === Number(last));
      const { id, pid, pod } = [...containers.values()].find(({ pid }) => pid === Number(last)) ?? {};
      if (!daemon) return set('', false, { kind: 'container', node, id: id!, pid: pid!, pod: pod!.uid, gone: true });
      if (argv[1] === '-KILL') return setDaemon(node, daemon, 'running');
      return setDaemon(node, daemon, argv[1] === '-STOP' ? 'paused' : 'running', Number(last));
    }
    if (line.includes('nft')) return set(`${node} cut off`, line.includes('--insert'));
    if (line.includes('healthz')) return !effects.has(`${node} cut off`) && 'ok';
    if (line.startsWith('test ! -S')) return effects.has(`${node} no driver`) && '';
    if (line.startsWith('test ! -s')) return !quirks.ignores && '';
    if (/^systemd-run|^systemctl stop/.test(line)) return set('holder', argv[0] === 'systemd-run');
    if (argv[0] === 'stat') return effects.has('holder') ? PACKED_DEVICE : '1';
    if (!/^u?mount/.test(line)) return;
    const gone = argv[0] === 'umount' || undefined;
    set(last, !gone, { kind: 'mount', node, id: last, path: last, device: DEVICE, fs: 'ext4', gone });
  }

  function onFile([program, from = '', to = '']: string[], input: string) {
    if (program === 'cat') return files.get(from) ?? false;
    if (program === 'tee') files.set(from, input);
    if (program === 'ln' || program === 'mv') files.set(to, files.get(from)!);
    if (program === 'rm' || program === 'mv') files.delete(program === 'rm' ? to : from);
    return set('configured', files.size > 1);
  }

  const agent = (node: string) => ({
    async run({ argv, input }: { argv: string[]; input?: string }) {
      const output = run(node, argv, input);
      return { exitCode: output === false ? 1 : 0, stdout: output || '', stderr: '' };
    },
    arm: async ({ id }: { id: string }) => set(id, true),
    armCni: async ({ id }: { id: string }) => set(id, true),
    disarm: async ({ id }: { id: string }) => set(id, false),
    setDriver: async ({ running }: { running: boolean }) => set(`${node} no driver`, !running),
  });

  function reportNode(name: string) {
    const keys = effects.has(`${name} tainted`) ? taints.get(name)! : [];
    const kubelet = effects.has(`${name} older`) ? 'v1.33.0' : 'v1.34.3';
    const state = { ready: true, unschedulable: effects.has(`${name} cordoned`), taints: keys, kubelet };
    emit({ kind: 'node', record: { name, uid: name, inUse: [], attached: [], ...state } });
  }
  /** A read that is repeated until it shows an effect would go on for real minutes, so the third is refused. */
  let reads = 0;
  const read = async <Answer>(answer: Answer) =>
    quirks.ignores && ++reads % 3 === 0 ? Promise.reject(new ApiException(400, 'enough', {}, {})) : answer;
  const api = {
    get: async () => Readable.from([`{"kubeletconfig": ${quirks.configz ?? files.get(CONFIGURATION)}}`]),
    core: {
      readNode: ({ name }: { name: string }) =>
        read({ metadata: { labels: effects.has(`${name} labelled`) ? { 'kube-teardown.test/chosen': name } : {} } }),
      async patchNode({ name, body: { spec = {}, metadata = {} } }: { name: string; body: Patch }) {
        if ('unschedulable' in spec) set(`${name} cordoned`, spec.unschedulable);
        if (spec.taints)
          taints.set(
            name,
            spec.taints.map(({ key }) => key),
          );
        if (spec.taints) set(`${name} tainted`, spec.taints.length);
        if (metadata.labels) set(`${name} labelled`, Object.values(metadata.labels)[0]);
        reportNode(name);
      },
    },
    registration: {
      createAPIService: async () => set('apiservice', true),
      deleteAPIService: async () => set('apiservice', false),
      readAPIService: () => read({ status: { conditions: effects.has('apiservice') ? [{ status: 'False' }] : [] } }),
    },
  };

  const [controlPlane, ...workers] = ['control-plane', 'worker', 'worker2'].map((name) => ({
    name,
    role: name === 'control-plane' ? name : 'worker',
    run: async (argv: string[]) => (run(name, argv) === false ? Promise.reject(new Error('it failed')) : ''),
    kill: async () => set(`${name} off`, true, { kind: 'power', node: name, on: false }),
    async start() {
      set(`${name} off`, false, { kind: 'power', node: name, on: true });
      setDaemon(name, 'kubelet', 'running');
    },
    isRunning: async () => !effects.has(`${name} off`),
    async installKubelet(release?: string) {
      set(`${name} older`, release);
      reportNode(name);
    },
  })) as [ClusterNode, ClusterNode, ClusterNode];
  for (const { name } of [controlPlane, ...workers]) {
    reportNode(name);
    for (const daemon of DAEMONS) setDaemon(name, daemon, 'running');
  }

  const recorder = {
    world,
    judge,
    clock: { now: () => now },
    history: { flush: async () => quirks.flush?.() },
    breached: () => false,
    listen: (listener: (event: Event) => void) => (listeners.add(listener), () => listeners.delete(listener)),
  } as unknown as Recorder;
  const ended = new AbortController();
  const { signal } = ended;
  const observed = {
    cluster: { kubernetes: 'v1.34.3', olderRelease: '1.33.0', controlPlane, workers },
    recorder,
    recording: { emit, agent, async caughtUp() {} },
    api,
    attacher: { arm: (_: string, { id }: { id: string }) => set(id, true), disarm: (id: string) => set(id, false) },
    waits: new Waits(recorder),
    outages: new Outages(3),
    broken: signal,
  } as unknown as ObservedCluster;

  const ticking = (async () => {
    for (; !signal.aborted; await setImmediate()) {
      now += 1000;
      emit({ kind: 'tick', load: 0 });
    }
  })();
  defer(() => (ended.abort(), ticking));

  const script = (disturbs = [controlPlane, ...workers]) =>
    new RunningScript(observed, { run: 'run-1', workers, disturbs, signal });
  const faultEvents = () => events.filter((event) => event.kind === 'fault');
  return { observed, signal, workers, script, emit, events, faultEvents, effects, commands, files, quirks };
}

export type MockCluster = ReturnType<typeof mockCluster>;
