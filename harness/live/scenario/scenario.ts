// What suites call. It imports nothing heavy, as `list` loads every scenario.
import type { ClusterNode } from '../cluster/types.ts';
import { UsageError } from '../../errors.ts';
import type { Api } from '../cluster/api.ts';
import type { Adopt } from './adopt.ts';
import type { Expect } from './expect.ts';
import type { Manifests } from './manifests.ts';
import type { PodAccess } from './pod-access.ts';
import type { Faults } from './faults/table.ts';
import type { Controllers } from './workloads/controllers.ts';
import type { Namespace } from './namespace.ts';
import type { Nodes } from './nodes.ts';
import type { Pods } from './workloads/pods.ts';
import type { Volumes } from './storage/volumes.ts';
import { CAPABILITIES, type Capability } from './script/capabilities.ts';
import { type Fields, unknownFields, warnOfUnknownFields } from './script/unknown-fields.ts';

const MOST_WORKERS = 6;

type Workers<Count extends number, Found extends ClusterNode[] = []> = number extends Count
  ? ClusterNode[]
  : Found['length'] extends Count
    ? Found
    : Workers<Count, [...Found, ClusterNode]>;

export interface ScenarioContext<Count extends number = number> extends PodAccess {
  workers: Workers<Count>;
  /** The scenario's own namespace, and what can be made in it. */
  namespace: Namespace;
  pods: Pods;
  volumes: Volumes;
  controllers: Controllers;
  newNamespace: () => Namespace;
  nodes: Nodes;
  faults: Faults;
  /** The typed clients of `@kubernetes/client-node`, as an administrator. */
  api: Pick<Api, 'core' | 'apps' | 'batch' | 'networking' | 'policy' | 'storage' | 'custom' | 'mergePatch'>;
  /** The path of that access, for other programs. */
  kubeconfig: string;
  /** A loaded image with `sh` and `sleep`. */
  workloadImage: string;
  /** In order, and in the scenario's namespace unless they name another. What this makes is removed afterwards. */
  apply: (manifests: Manifests) => Promise<void>;
  adopt: Adopt;
  expect: Expect;
  /** Waits until the condition holds of the pods' and volumes' `state`. If it never does, the result is inconclusive. */
  witness: (what: string, condition: () => boolean) => Promise<void>;
  /** For one that `disturbs: 'cluster'`, once it is done with the control plane: other scenarios may start. */
  admitOthers: () => Promise<void>;
  /** Runs the step again and again, in that many lanes at once, until the time is up. */
  repeat: (options: { seconds: number; lanes: number }, step: () => Promise<void>) => Promise<void>;
}

export interface ScenarioDefinition<Count extends number = number> {
  /** `topic/name`. */
  id: string;
  title: string;
  references?: string[];
  /** One tagged `slow` runs only when it is named, or with --slow. */
  tags?: string[];
  workers: Count;
  /**
   * How many of its workers, counted from the first, it has to itself: all of them by default. It shares the rest, where
   * only faults on one pod or volume are allowed. With `cluster` it runs alone, and may disturb the control plane.
   */
  disturbs?: number | 'cluster';
  /** About how long it takes. The longest start first; nothing else depends on it. */
  usualSeconds?: number;
  /** It is skipped on releases before this one. */
  minimumKubernetes?: string;
  /** It is skipped, with the reason, if the driver of --driver cannot do one of these. */
  needs?: Capability[];
  run(context: ScenarioContext<Count>): Promise<void>;
}

const FIELDS: Fields<ScenarioDefinition> = {
  id: true,
  title: true,
  references: true,
  tags: true,
  workers: true,
  disturbs: true,
  usualSeconds: true,
  minimumKubernetes: true,
  needs: true,
  run: true,
};

export type Scenario = ScenarioDefinition & Required<Pick<ScenarioDefinition, 'references' | 'tags' | 'disturbs'>>;

/** For whoever is about to run it. `scenario` does not warn, or a file that calls it would be warned of twice. */
export function checkScenario(definition: unknown): Scenario {
  const complete = withDefaults(definition);
  warnOfUnknownFields(`Scenario ${complete.id}`, complete, FIELDS);
  return complete;
}

/** Reports every problem at once. */
export function withDefaults(definition: unknown): Scenario {
  const given = (definition ?? {}) as Partial<ScenarioDefinition>;
  const {
    id,
    title,
    workers = 0,
    references = [],
    tags = [],
    disturbs = workers,
    usualSeconds = 0,
    minimumKubernetes = '1.0',
    needs = [],
    run,
  } = given;
  const isStrings = (value: unknown) => Array.isArray(value) && value.every((each) => typeof each === 'string');
  const isCount = (value: unknown, most: number) =>
    Number.isInteger(value) && Number(value) >= 0 && Number(value) <= most;
  const checks: [keyof ScenarioDefinition, boolean, string][] = [
    [
      'id',
      typeof id === 'string' && /^[a-z0-9][a-z0-9-]*(\/[a-z0-9][a-z0-9-]*)+$/.test(id),
      'like "topic/name", in lower case',
    ],
    ['title', typeof title === 'string' && title !== '', 'a sentence'],
    ['workers', workers > 0 && isCount(workers, MOST_WORKERS), `a whole number from 1 to ${MOST_WORKERS}`],
    ['disturbs', disturbs === 'cluster' || isCount(disturbs, workers), 'a count of its workers, or "cluster"'],
    ['usualSeconds', isCount(usualSeconds, Infinity), 'a whole number'],
    ['references', isStrings(references), 'an array of links'],
    ['tags', isStrings(tags), 'an array of strings'],
    [
      'minimumKubernetes',
      typeof minimumKubernetes === 'string' && /^v?1\.\d+(\.\d+)?$/.test(minimumKubernetes),
      'a string like "1.29"',
    ],
    [
      'needs',
      Array.isArray(needs) && needs.every((need) => CAPABILITIES.includes(need)),
      `an array of any of ${CAPABILITIES.join(', ')}`,
    ],
    ['run', typeof run === 'function', 'a function'],
  ];
  const problems = checks
    .filter(([, ok]) => !ok)
    .map(([field, , wanted]) => `${field} must be ${wanted}, got ${JSON.stringify(given[field])}`);
  const misspelt = typeof given === 'object' ? unknownFields(given, FIELDS) : [];
  if (problems.length > 0)
    throw new UsageError(`Scenario ${id ?? 'without an id'}: ${[...problems, ...misspelt].join('; ')}`);
  return { ...(given as ScenarioDefinition), references, tags, disturbs };
}

export const isSlow = ({ tags }: Scenario): boolean => tags.includes('slow');
