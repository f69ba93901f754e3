import type { CallRule } from '../protocol.ts';
import { DEEPEST_FIELD } from './grpc/limits.ts';

const LARGEST_FIELD_NUMBER = 2 ** 29 - 1;
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Pod {
  uid: string;
  namespace?: string;
  name?: string;
}

/** What a call is about. */
export interface Subject {
  pod?: Pod;
  container?: string;
  volume?: string;
  timeout?: number;
  /** These are of another's driver, whose calls name no PersistentVolume and no Node. */
  driver?: string;
  handle?: string;
  requested?: string;
  nodeId?: string;
}

export interface Armed {
  rule: CallRule;
  /** How many more calls it may catch. */
  left: number;
  awake: boolean;
  /** Each lets a waiting call go on. */
  releases: Set<() => void>;
}

/** The armed rules of one node, in the order in which they were armed. */
export class Rules {
  readonly #armed = new Map<string, Armed>();

  arm(rule: CallRule): void {
    checkRule(rule);
    this.disarm(rule.id);
    this.#armed.set(rule.id, { rule, left: rule.times ?? Infinity, awake: !rule.following, releases: new Set() });
  }

  disarm(id?: string): void {
    for (const armed of this.#armed.values()) {
      if (id !== undefined && armed.rule.id !== id) continue;
      this.#armed.delete(armed.rule.id);
      armed.left = 0;
      for (const release of armed.releases) release();
    }
  }

  mention(method: string): boolean {
    if (this.#armed.size === 0) return false;
    return [...this.#armed.values()].some(({ rule }) => rule.methods.includes(method) || rule.following === method);
  }

  matching(method: string, subject: Subject, when: CallRule['when']): Armed[] {
    if (this.#armed.size === 0) return [];
    return [...this.#armed.values()].filter(
      ({ rule, awake }) => awake && rule.when === when && rule.methods.includes(method) && concerns(rule, subject),
    );
  }

  tookEffect(method: string, subject: Subject): void {
    for (const armed of this.#armed.values()) {
      if (armed.rule.following === method && concerns(armed.rule, subject)) armed.awake = true;
    }
  }
}

export function checkRule(rule: CallRule): void {
  const problem = problemWith(rule);
  if (problem) throw new Error(`Cannot arm rule ${rule.id}: ${problem}`);
}

const isStreaming = (method: string): boolean => method === 'GetContainerEvents' || method.startsWith('Stream');

/** A rule that names both a pod and a volume also takes the calls that have only one of the two, such as a stage. */
function concerns({ pod, volume, handle = volume, nodeId }: CallRule, subject: Subject): boolean {
  if (nodeId !== undefined && subject.nodeId !== undefined && nodeId !== subject.nodeId) return false;
  if (!pod && handle === undefined) return true;
  const agreements: boolean[] = [];
  // Without podInfoOnMount, a pod's first publish has only its uid.
  if (pod && subject.pod?.name !== undefined)
    agreements.push(pod.namespace === subject.pod.namespace && pod.name === subject.pod.name);
  else if (pod?.uid !== undefined && subject.pod) agreements.push(pod.uid === subject.pod.uid);
  if (handle !== undefined && subject.volume !== undefined) agreements.push(volume === subject.volume);
  if (handle !== undefined && subject.handle !== undefined) agreements.push(handle === subject.handle);
  return agreements.length > 0 && agreements.every(Boolean);
}

function problemWith({ methods, following, times, action }: CallRule): string | undefined {
  const within = (value: number, least: number, most: number) =>
    Number.isInteger(value) && value >= least && value <= most;
  const streaming = [...methods, following ?? ''].find(isStreaming);
  if (methods.length === 0) return 'it names no method';
  if (streaming) return `${streaming} is a streaming call, and rules catch only unary ones`;
  if (times !== undefined && !within(times, 1, Infinity)) return `times must be a whole number from 1, not ${times}`;
  if (action.do === 'delay' && !(action.ms >= 0 && action.ms <= LONGEST_TIMER_MS)) {
    return `a delay must be from 0 to ${LONGEST_TIMER_MS} ms, not ${action.ms}`;
  }
  if (action.do !== 'rewrite') return undefined;
  if (action.field.length > DEEPEST_FIELD) return `a path may have at most ${DEEPEST_FIELD} field numbers`;
  if (action.field.length === 0 || !action.field.every((number) => within(number, 1, LARGEST_FIELD_NUMBER))) {
    return `[${action.field.join(', ')}] is not a path of field numbers`;
  }
  if (typeof action.value === 'number' && !Number.isSafeInteger(action.value)) {
    return `only a string or a whole number can be written, not ${action.value}`;
  }
  return undefined;
}
