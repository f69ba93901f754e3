// Asks each kubelet that has an eviction threshold how much is left of what it guards.
import { z } from 'zod';
import type { Event, Threshold, Untimed } from '../../history/events.ts';
import { amountOf } from './api/requests.ts';
import type { SummaryUser } from './summary.ts';

// What is not reported is never short.
const amount = z.number().default(NaN);
const disk = z.object({ availableBytes: amount, capacityBytes: amount, inodesFree: amount, inodes: amount });
const summary = z.object({
  node: z.object({
    memory: z.object({ availableBytes: amount, workingSetBytes: amount }).prefault({}),
    fs: disk.prefault({}),
    runtime: z.object({ imageFs: disk.prefault({}) }).prefault({}),
    rlimit: z.object({ maxpid: amount, curproc: amount }).prefault({}),
  }),
});

interface Guarded {
  pid: number;
  thresholds: Threshold[];
  /** Which of them were short at the last look. */
  wasShort: boolean[];
}

export function pressure(emit: (event: Untimed) => void): SummaryUser {
  const guarded = new Map<string, Guarded>();

  function read(node: string, { pid, thresholds, wasShort }: Guarded, answer: unknown) {
    for (const [index, level] of levelsIn(answer, thresholds).entries()) {
      const isShort = level.available < level.goal;
      // Silence about a recovery would be taken for a missed look.
      const hasRecovered = wasShort[index] === true && level.available >= level.goal;
      if (!isShort && !hasRecovered) continue;
      wasShort[index] = isShort;
      emit({ kind: 'pressure', node, pid, ...level });
    }
  }

  function hear(event: Event): void {
    if (event.kind === 'kubelet' && event.thresholds)
      guarded.set(event.node, { pid: event.pid, thresholds: event.thresholds, wasShort: [] });
    if (event.kind === 'daemon' && event.daemon === 'kubelet' && event.pid !== guarded.get(event.node)?.pid)
      guarded.delete(event.node);
  }

  return {
    hear,
    wants: () => [...guarded].map(([node, kubelet]) => ({ node, read: (answer) => read(node, kubelet, answer) })),
  };
}

function levelsIn(answer: unknown, thresholds: Threshold[]) {
  const { memory, fs, runtime, rlimit } = summary.parse(answer).node;
  const signals: Record<string, [available: number, capacity: number]> = {
    'memory.available': [memory.availableBytes, memory.availableBytes + memory.workingSetBytes],
    'nodefs.available': [fs.availableBytes, fs.capacityBytes],
    'nodefs.inodesFree': [fs.inodesFree, fs.inodes],
    'imagefs.available': [runtime.imageFs.availableBytes, runtime.imageFs.capacityBytes],
    'imagefs.inodesFree': [runtime.imageFs.inodesFree, runtime.imageFs.inodes],
    'pid.available': [rlimit.maxpid - rlimit.curproc, rlimit.maxpid],
  };
  return thresholds.map(({ signal, value, minimumReclaim = '0', waitSeconds }) => {
    const [available, capacity] = signals[signal] ?? [NaN, NaN];
    const levelOf = (text: string) =>
      Math.floor(text.endsWith('%') ? (capacity * parseFloat(text)) / 100 : amountOf({ text }, 'text'));
    const threshold = levelOf(value);
    const goal = threshold + levelOf(minimumReclaim);
    return { signal, waitSeconds, available, threshold, goal };
  });
}
