import { nodesOf, type Subject } from '../world/subject.ts';
import { SECOND } from '../kubernetes/timers.ts';
import type { Note } from '../world/timeline.ts';
import type { World } from '../world/world.ts';
import type { Step } from './results.ts';

const LONGEST = 20;
const LOOK_BACK_FOR_A_NODE = 30 * SECOND;

/** The last things that happened to the subject, and to its nodes meanwhile. */
export function timelineOf(world: World, subject: Subject, runBeganAt: number): Step[] {
  const { namespace, pods = [], volumes = [] } = subject;
  const claims = volumes.map(({ record }) => record?.claim);
  const users = [...world.pods.values()].filter(({ record }) =>
    record?.claims?.some((claim) => claims.includes(`${record.namespace}/${claim}`)),
  );
  const objects = new Set([
    ...(namespace ? [namespace] : []),
    ...pods,
    ...volumes,
    ...(pods.length === 0 ? users : []),
  ]);
  const own = [...objects].flatMap(({ timeline }) => timeline.notes);
  const from =
    own.length > 0 ? own.reduce((least, { t }) => Math.min(least, t), Infinity) : world.now - LOOK_BACK_FOR_A_NODE;
  const around = [world, ...nodesOf(subject)]
    .flatMap(({ timeline }) => timeline.notes)
    .filter((note) => note.t >= from && mattersTo(subject, note));
  return [...own, ...around]
    .sort((a, b) => a.t - b.t)
    .slice(-LONGEST)
    .map(({ t, where, text, times }) => ({
      seconds: Math.round((t - runBeganAt) / 100) / 10,
      where,
      text: times > 1 ? `${text} (${times} times)` : text,
    }));
}

/** A finding about a node alone has all of its notes. A pod with no record may be any static pod. */
function mattersTo({ namespace, pods = [], volumes = [], others = [] }: Subject, { onlyFor }: Note): boolean {
  if (onlyFor === undefined || (!namespace && pods.length + volumes.length + others.length === 0)) return true;
  return pods.some(({ record }) => !record || `${record.namespace}/${record.name}` === onlyFor);
}
