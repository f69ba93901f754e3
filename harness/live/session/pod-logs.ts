// Saves the logs of the pods that a finding names, when it is made: they go with the pod.
// They are read from the node, as the API has none for a pod that was force-deleted or whose kubelet is down.
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { POD_LOGS } from '../../agent/paths.ts';
import { messageOf } from '../../errors.ts';
import type { PodState } from '../../judging/world/state.ts';
import { secrets } from '../cluster/secrets.ts';
import type { ObservedCluster } from '../scenario/script/observed-cluster.ts';

const MOST_PODS = 50;
const MOST_FILES = 20;
const MOST_BYTES = 256 * 1024;
/** The CRI's format: a time, a stream, and `P` if the line goes on in the next entry. */
const ENTRY = /^(\S+ (stdout|stderr)) ([PF]) (.*)$/s;

/** Gives what stops it, and waits for what is being saved. */
export function savePodLogs(
  { recorder, recording }: Pick<ObservedCluster, 'recorder' | 'recording'>,
  folder: string,
  note: (line: string) => void,
): () => Promise<void> {
  const taken = new Set<string>();
  const saving: Promise<void>[] = [];
  const stopListening = recorder.onBreach(({ subject }) => {
    for (const pod of subject.pods ?? []) {
      const { uid, record, node } = pod;
      const isControlPlane = record?.mirrorOf !== undefined && record.namespace === 'kube-system';
      if (!record || !node || isControlPlane || taken.has(uid) || taken.size >= MOST_PODS) continue;
      taken.add(uid);
      saving.push(save(pod).catch((error: unknown) => note(`Could not save a pod's logs: ${messageOf(error)}`)));
    }
  });

  async function save(pod: PodState): Promise<void> {
    const text = await readPodLogs(recording, pod);
    await mkdir(folder, { recursive: true });
    // A file's name may have 255 bytes, and a pod's nearly as many.
    await writeFile(join(folder, `${folderOf(pod).slice(0, 200)}.log`), `${secrets.text(text)}\n`);
  }

  return async () => {
    stopListening();
    await Promise.all(saving);
  };
}

/** Secrets are still in it. A failure is told in its place. */
export function readPodLogs(recording: ObservedCluster['recording'], pod: PodState): Promise<string> {
  const run = async (...argv: string[]) => {
    const { exitCode, stdout, stderr } = await recording.agent(pod.node!.name).run({ argv });
    if (exitCode !== 0) throw new Error(stderr.trim());
    return stdout;
  };
  const read = async () => {
    const found = await run('find', `${POD_LOGS}/${folderOf(pod)}`, '-name', '*.log');
    const parts: string[] = [];
    for (const file of found.split('\n').filter(Boolean).sort().slice(0, MOST_FILES))
      parts.push(`==> ${file} <==\n${joined(await run('tail', '-c', String(MOST_BYTES), file))}`);
    return parts.join('\n') || 'The node has no logs of this pod.';
  };
  return read().catch((error: unknown) => `These logs could not be read: ${messageOf(error)}`);
}

const folderOf = ({ uid, record }: PodState): string => `${record!.namespace}_${record!.name}_${uid}`;

/** Joins the lines that the runtime split, so that no Secret is in two pieces, and drops an entry that `tail` cut. */
function joined(text: string): string {
  const lines: string[] = [];
  const begun = new Map<string, string>();
  for (const line of text.split('\n')) {
    const [, prefix, stream = '', tag, rest] = ENTRY.exec(line) ?? [];
    if (prefix === undefined) continue;
    const whole = (begun.get(stream) ?? `${prefix} `) + rest;
    begun.delete(stream);
    if (tag === 'P') begun.set(stream, whole);
    else lines.push(whole);
  }
  return [...lines, ...begun.values()].join('\n');
}
