// Made-up events with the shape, the variety and the randomness of real ones. They test storage and drawing, not verdicts.
import { createHash } from 'node:crypto';
import type { Event, Untimed } from '../../harness/history/events.ts';
import { openHistory } from '../../harness/history/reader.ts';
import { createHistory } from '../../harness/history/writer.ts';

export const HEADER = { tool: '0.1.0', startedAt: '2026-01-01T00:00:00.000Z', bootId: 'boot', origin: 0 };

export const tick = (t: number): Event => ({ t, kind: 'tick', load: 0.5 });

export async function save(folder: string, events: Iterable<Event>, header = HEADER): Promise<string> {
  const history = createHistory(folder, header);
  let count = 0;
  for (const event of events) {
    history.append(event);
    if (++count % 10_000 === 0) await history.flush();
  }
  await history.close();
  return folder;
}

export async function load(folder: string): Promise<Event[]> {
  const batches = [];
  for await (const batch of (await openHistory(folder)).batches()) batches.push(batch);
  return batches.flat();
}

export const hex = (seed: string, length: number) => createHash('sha256').update(seed).digest('hex').slice(0, length);

export interface PodPlan {
  name: string;
  namespace: string;
  node: string;
  volume?: { name: string; device: string };
  start: number;
  deleteAt?: number;
  /** From the deletion to the object's removal. */
  takesMs?: number;
}

/** 65 events or more, in order. */
export function lifecycle({ name, namespace, node, volume, start, deleteAt, takesMs = 2000 }: PodPlan): Event[] {
  const uid = hex(`${namespace}/${name}`, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
  const [sandbox, main] = [hex(`${uid}s`, 13), hex(`${uid}m`, 13)];
  const pid = Number.parseInt(hex(uid, 4), 16);
  const events: Event[] = [];
  let t = start;
  const add = (event: Untimed) => {
    t += 5 + Number.parseInt(hex(`${uid}${events.length}`, 4), 16) / 2000;
    events.push({ t: Math.round(t * 10) / 10, ...event } as Event);
  };
  const api = (phase: string, state: 'waiting' | 'running' | 'terminated', extra = {}, gone?: true) => {
    const containers = [{ name: 'main', role: 'main' as const, state, id: main }];
    const claims = volume ? { claims: [volume.name] } : {};
    const pod = {
      uid,
      namespace,
      name,
      node,
      phase,
      grace: 30,
      restartPolicy: 'Always',
      containers,
      ...claims,
      ...extra,
    };
    add({ kind: 'pod', pod, ...(gone && { gone }) });
  };
  const log = (text: string) => {
    const line = `I0101 00:00:${(t / 1000).toFixed(6)} 812 kubelet.go:2421] "${text}" pod="${namespace}/${name}" podUID="${uid}"`;
    add({ kind: 'log', node, unit: 'kubelet', line });
  };
  const call = (method: string, container: string) => {
    const common = {
      kind: 'call',
      node,
      api: 'cri',
      id: `${pid}-${events.length}`,
      method,
      pod: uid,
      container,
    } as const;
    add({ ...common, stage: 'begin' });
    for (const text of ['Calling', 'Waiting for', 'Finished']) log(`${text} ${method}`);
    add({ ...common, stage: 'end', code: 'OK', effect: true });
  };
  const onNode = (gone: { gone?: true }) => {
    const folder = `/var/lib/kubelet/pods/${uid}/volumes`;
    for (const what of ['folder', 'logs', 'cgroup'] as const)
      add({ kind: 'holding', node, what, id: uid, pod: uid, ...gone });
    add({ kind: 'holding', node, what: 'sandbox', id: sandbox, pod: uid, ...gone });
    add({
      kind: 'mount',
      node,
      id: `${pid}`,
      path: `${folder}/kubernetes.io~projected/token`,
      device: '0:80',
      fs: 'tmpfs',
      ...gone,
    });
    if (volume)
      add({
        kind: 'mount',
        node,
        id: `${pid}v`,
        path: `${folder}/kubernetes.io~fc/${volume.name}`,
        device: volume.device,
        fs: 'ext4',
        ...gone,
      });
    for (const text of [
      'Reconciling volumes',
      'Operation started',
      'Operation succeeded',
      'SyncLoop (PLEG)',
      'SyncLoop UPDATE',
    ])
      log(text);
  };

  api('Pending', 'waiting');
  onNode({});
  call('RunPodSandbox', sandbox);
  add({ kind: 'container', node, id: sandbox, pod: uid, pid });
  call('CreateContainer', main);
  call('StartContainer', main);
  add({ kind: 'container', node, id: main, pod: uid, name: 'main', pid: pid + 30 });
  api('Running', 'running');
  if (deleteAt === undefined) return events;
  t = deleteAt;
  add({
    kind: 'audit',
    node,
    verb: 'delete',
    resource: 'pods',
    namespace,
    name,
    user: 'admin',
    userAgent: 'test',
    code: 200,
    tookMs: 4,
  });
  api('Running', 'running', { deletionGrace: 30 });
  const deletedAt = t;
  call('StopContainer', main);
  add({ kind: 'container', node, id: main, pod: uid, name: 'main', pid: pid + 30, gone: true });
  call('StopPodSandbox', sandbox);
  add({ kind: 'container', node, id: sandbox, pod: uid, pid, gone: true });
  onNode({ gone: true });
  api('Succeeded', 'terminated', { deletionGrace: 30 });
  call('RemoveContainer', main);
  call('RemovePodSandbox', sandbox);
  t = Math.max(t, deletedAt + takesMs);
  api('Succeeded', 'terminated', { deletionGrace: 0 }, true);
  return events;
}
