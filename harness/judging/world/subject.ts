import type { Ending } from './endings.ts';
import { podLabel } from './queries.ts';
import type {
  ContainerState,
  Deletion,
  HoldingState,
  NamespaceState,
  NodeState,
  PodState,
  VolumeState,
} from './state.ts';

/** What a finding is about. It decides the finding's result, its timeline and what can suspend its deadline. */
export interface Subject {
  /** The run that it belongs to, where its objects do not decide that. */
  run?: string;
  pods?: PodState[];
  volumes?: VolumeState[];
  namespace?: NamespaceState;
  /** The labels of the other objects that it is about, such as `job/batch/report`. */
  others?: string[];
  /** The node at fault comes first. Without this, the pods' nodes. */
  nodes?: NodeState[];
  /** Detail for the mechanisms. */
  container?: ContainerState;
  holding?: HoldingState;
  deletion?: Deletion;
  ending?: Ending & { graceMs: number };
}

export const nodesOf = ({ nodes, pods = [] }: Subject): NodeState[] =>
  nodes ?? [...new Set(pods.map(({ node }) => node).filter((node) => node !== undefined))];

export function objectsOf(subject: Subject): string[] {
  const { namespace, pods = [], volumes = [] } = subject;
  const objects = [
    ...(namespace ? [`namespace/${namespace.record.name}`] : []),
    ...(subject.others ?? []),
    ...pods.map(podLabel),
    ...volumes.map(({ name }) => `pv/${name}`),
  ];
  return objects.length > 0 ? objects : nodesOf(subject).map(({ name }) => `node/${name}`);
}
