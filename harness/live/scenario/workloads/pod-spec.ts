import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import { LEDGER_FILE } from '../../../agent/paths.ts';
import type { ClusterNode } from '../../cluster/types.ts';
import { UNREADY_TAINTS } from '../../../judging/kubernetes/taints.ts';
import type { Volume } from '../storage/volume.ts';
import type { Fields } from '../unknown-fields.ts';

const DATA = '/data';
const DEVICE = '/dev/volume';
const DEFAULT_GRACE_SECONDS = 30;

export interface PodShape {
  /** The pod writes to the volume's ledger for as long as it runs. */
  volume?: Volume;
  subPath?: string;
  /** A polite container exits on SIGTERM and a stubborn one ignores it. The others end by themselves. Polite by default. */
  behaviour?: 'polite' | 'stubborn' | 'succeeds' | 'fails' | 'never-starts';
  /** Seconds. */
  grace?: number;
  preStop?: 'brief' | 'hangs';
  /** Restartable init containers, named sidecar-1 and so on. One that is `stuck` never passes its startup probe. */
  sidecars?: ('ready' | 'stuck')[];
  nodeSelector?: Record<string, string>;
  /** Seconds for which it stays on a node that is not Ready, in place of Kubernetes' 300. */
  tolerance?: number;
  /** For anything else. */
  edit?: (spec: V1PodSpec) => void;
}

export const SHAPE_FIELDS: Fields<PodShape> = {
  volume: true,
  subPath: true,
  behaviour: true,
  grace: true,
  preStop: true,
  sidecars: true,
  nodeSelector: true,
  tolerance: true,
  edit: true,
};

/** `among` are the nodes that the scheduler may choose from. */
export function podSpec(shape: PodShape, image: string, among: ClusterNode[]): V1PodSpec {
  const { volume, behaviour = 'polite', sidecars, tolerance } = shape;
  const spec: V1PodSpec = {
    affinity: affinityFor(among),
    nodeSelector: shape.nodeSelector,
    terminationGracePeriodSeconds: shape.grace ?? DEFAULT_GRACE_SECONDS,
    restartPolicy: behaviour === 'polite' || behaviour === 'stubborn' ? 'Always' : 'Never',
    tolerations:
      tolerance === undefined
        ? undefined
        : UNREADY_TAINTS.map((key) => ({ key, operator: 'Exists', effect: 'NoExecute', tolerationSeconds: tolerance })),
    initContainers: sidecars?.map((kind, index) => ({
      ...shell(`sidecar-${index + 1}`, image, idle('exit 0', 'sleep 3600')),
      restartPolicy: 'Always',
      startupProbe: kind === 'stuck' ? { exec: { command: ['false'] }, failureThreshold: 1000 } : undefined,
    })),
    containers: [mainContainer(shape, image)],
    volumes: volume && [{ name: 'data', persistentVolumeClaim: { claimName: volume.name } }],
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

function mainContainer({ volume, subPath, behaviour = 'polite', preStop }: PodShape, image: string): V1Container {
  const write = `echo "$POD_UID" >>${DATA}/${LEDGER_FILE}`;
  const step = volume && !volume.block ? `${write}; sleep 0.5` : 'sleep 3600';
  const open = volume?.block ? `exec 3<${DEVICE}; ` : '';
  const scripts = {
    polite: open + idle('exit 0', step),
    stubborn: open + idle('', step),
    succeeds: 'exit 0',
    fails: 'exit 1',
    'never-starts': 'exit 1',
  };
  return {
    ...shell('main', image, scripts[behaviour]),
    env: [{ name: 'POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } }],
    envFrom: behaviour === 'never-starts' ? [{ configMapRef: { name: 'never-made' } }] : undefined,
    lifecycle: preStop && { preStop: { exec: { command: ['sleep', preStop === 'hangs' ? '3600' : '1'] } } },
    volumeMounts: volume && !volume.block ? [{ name: 'data', mountPath: DATA, subPath }] : undefined,
    volumeDevices: volume?.block ? [{ name: 'data', devicePath: DEVICE }] : undefined,
  };
}

/** A shell runs a trap only between commands, or while it is in `wait`. */
const idle = (onTerm: string, step: string): string => `trap '${onTerm}' TERM; while :; do ${step} & wait $!; done`;

const shell = (name: string, image: string, script: string) => ({
  name,
  image,
  imagePullPolicy: 'Never',
  command: ['sh', '-c', script],
});
