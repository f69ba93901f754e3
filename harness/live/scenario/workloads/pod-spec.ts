import type { V1PodSpec } from '@kubernetes/client-node';
import type { ClusterNode } from '../../cluster/types.ts';
import { UNREADY_TAINTS } from '../../../judging/kubernetes/taints.ts';
import type { Volume } from '../storage/volume.ts';
import { Skip } from '../script/skip.ts';
import { type Fields, warnOfUnknownFields } from '../script/unknown-fields.ts';
import {
  CONTAINER_FIELDS,
  containerSpec,
  countsRuns,
  EARLIER_RUNS,
  sidecarSpec,
  type ContainerShape,
} from './container-spec.ts';

const DEFAULT_GRACE_SECONDS = 30;

/** What it says of a container is said of the first, which is named `main`. */
export interface PodShape extends ContainerShape {
  /** The pod writes to the volume's ledger for as long as it runs. */
  volume?: Volume;
  subPath?: string;
  /** Seconds. */
  grace?: number;
  /** More containers beside it, named main-2 and so on. */
  others?: ContainerShape[];
  /** `Always` by default, unless the first container ends by itself. */
  restartPolicy?: 'Always' | 'OnFailure' | 'Never';
  /** Its activeDeadlineSeconds. */
  deadline?: number;
  /** Every cluster has `system-cluster-critical` and `system-node-critical`. */
  priorityClass?: string;
  /** Restartable init containers, named sidecar-1 and so on. One that is `stuck` never passes its startup probe. */
  sidecars?: ('ready' | 'stuck')[];
  nodeSelector?: Record<string, string>;
  /** Seconds for which it stays on a node that is not Ready, in place of Kubernetes' 300. */
  tolerance?: number;
  /** For anything else. */
  edit?: (spec: V1PodSpec) => void;
}

export const SHAPE_FIELDS: Fields<PodShape> = {
  ...CONTAINER_FIELDS,
  volume: true,
  subPath: true,
  grace: true,
  others: true,
  restartPolicy: true,
  deadline: true,
  priorityClass: true,
  sidecars: true,
  nodeSelector: true,
  tolerance: true,
  edit: true,
};

/** `among` are the nodes that the scheduler may choose from. */
export function podSpec(shape: PodShape, image: string, among: ClusterNode[]): V1PodSpec {
  const { volume, behaviour = 'polite', sidecars, tolerance, others = [] } = shape;
  for (const other of others) warnOfUnknownFields("a pod's other container", other, CONTAINER_FIELDS);
  const able = among.filter(({ name }) => volume?.nodes?.includes(name) ?? true);
  if (volume && able.length === 0) throw new Skip(`the driver cannot move pv/${volume.name} to ${among[0]?.name}`);
  const volumes = [
    ...(volume ? [{ name: 'data', persistentVolumeClaim: { claimName: volume.claim } }] : []),
    ...([shape, ...others].some(countsRuns) ? [{ name: EARLIER_RUNS, emptyDir: {} }] : []),
  ];
  const spec: V1PodSpec = {
    affinity: affinityFor(able),
    nodeSelector: shape.nodeSelector,
    terminationGracePeriodSeconds: shape.grace ?? DEFAULT_GRACE_SECONDS,
    restartPolicy: shape.restartPolicy ?? (behaviour === 'polite' || behaviour === 'stubborn' ? 'Always' : 'Never'),
    activeDeadlineSeconds: shape.deadline,
    priorityClassName: shape.priorityClass,
    tolerations:
      tolerance === undefined
        ? undefined
        : UNREADY_TAINTS.map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: tolerance })),
    initContainers: sidecars?.map((kind, index) => sidecarSpec(`sidecar-${index + 1}`, image, kind)),
    containers: [
      containerSpec('main', image, shape),
      ...others.map((other, index) => containerSpec(`main-${index + 2}`, image, other)),
    ],
    volumes: volumes.length > 0 ? volumes : undefined,
  };
  shape.edit?.(spec);
  return spec;
}

export const affinityFor = (nodes: ClusterNode[]): V1PodSpec['affinity'] => ({
  nodeAffinity: {
    requiredDuringSchedulingIgnoredDuringExecution: {
      nodeSelectorTerms: [
        {
          matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: nodes.map(({ name }) => name) }],
        },
      ],
    },
  },
});
