import type { V1Container, V1Probe } from '@kubernetes/client-node';
import { LEDGER_FILE } from '../../../agent/paths.ts';
import type { Volume } from '../storage/volume.ts';
import type { Fields } from '../script/unknown-fields.ts';

const DATA = '/data';
const DEVICE = '/dev/volume';
/** An emptyDir, by which a container knows that it is not the pod's first. */
export const EARLIER_RUNS = 'earlier-runs';
const PRE_STOP_SECONDS = { brief: 1, hangs: 3600 };
/** Each use is a fixed size, so a limit that is not enforced costs the host no more than that. */
const EXCESSES = {
  memory: { limits: { memory: '32Mi' }, use: 'exec dd if=/dev/zero of=/dev/null bs=96M count=1' },
  storage: { limits: { 'ephemeral-storage': '1Mi' }, use: 'dd if=/dev/zero of=/tmp/excess bs=1M count=4' },
};
const SECONDS_BEFORE_EXCESS = 5;
const PROBE_COMMANDS = { passes: ['true'], fails: ['false'], 'fails-once': ['test', '-e', '/tmp/restarted'] };

export interface ProbeShape {
  /** With `fails-once` it fails until the container has been restarted. One failure is enough. */
  result: keyof typeof PROBE_COMMANDS;
  /** Seconds before the first probe. */
  after?: number;
  /** Seconds, in place of the pod's, when it is this probe that stops the container. */
  grace?: number;
}

export interface ContainerShape {
  /** A polite container exits on SIGTERM and a stubborn one ignores it. The others end by themselves. Polite by default. */
  behaviour?: 'polite' | 'stubborn' | 'succeeds' | 'fails' | 'never-starts';
  /** A hook that sleeps, for a number of seconds if one is given. */
  preStop?: 'brief' | 'hangs' | number;
  liveness?: ProbeShape;
  startup?: ProbeShape;
  readiness?: Omit<ProbeShape, 'grace'>;
  /** Such as `{ cpu: '10m' }`. */
  requests?: Record<string, string>;
  limits?: Record<string, string>;
  /** A polite or stubborn container gets a small limit on this, and goes over it after five seconds. */
  exceeds?: keyof typeof EXCESSES;
}

export const CONTAINER_FIELDS: Fields<ContainerShape> = {
  behaviour: true,
  preStop: true,
  liveness: true,
  startup: true,
  readiness: true,
  requests: true,
  limits: true,
  exceeds: true,
};

export function containerSpec(
  name: string,
  image: string,
  shape: ContainerShape & { volume?: Volume; subPath?: string },
): V1Container {
  const { volume, subPath, behaviour, preStop, requests, exceeds } = shape;
  const limits = exceeds ? { ...EXCESSES[exceeds].limits, ...shape.limits } : shape.limits;
  const seconds = typeof preStop === 'string' ? PRE_STOP_SECONDS[preStop] : preStop;
  const mounts = [
    ...(volume && !volume.block ? [{ name: 'data', mountPath: DATA, subPath }] : []),
    ...(countsRuns(shape) ? [{ name: EARLIER_RUNS, mountPath: `/${EARLIER_RUNS}` }] : []),
  ];
  return {
    ...shell(name, image, scriptOf(name, shape)),
    env: [{ name: 'POD_UID', valueFrom: { fieldRef: { fieldPath: 'metadata.uid' } } }],
    envFrom: behaviour === 'never-starts' ? [{ configMapRef: { name: 'never-made' } }] : undefined,
    lifecycle: seconds === undefined ? undefined : { preStop: { exec: { command: ['sleep', String(seconds)] } } },
    livenessProbe: shape.liveness && probe(shape.liveness),
    startupProbe: shape.startup && probe(shape.startup),
    readinessProbe: shape.readiness && probe(shape.readiness),
    resources: (requests ?? limits) && { requests, limits },
    volumeMounts: mounts.length > 0 ? mounts : undefined,
    volumeDevices: volume?.block ? [{ name: 'data', devicePath: DEVICE }] : undefined,
  };
}

export const sidecarSpec = (name: string, image: string, kind: 'ready' | 'stuck'): V1Container => ({
  ...shell(name, image, `trap 'exit 0' TERM; ${forever('sleep 3600')}`),
  restartPolicy: 'Always',
  startupProbe: kind === 'stuck' ? { exec: { command: ['false'] }, failureThreshold: 1000 } : undefined,
});

export const countsRuns = ({ liveness, startup, readiness }: ContainerShape): boolean =>
  [liveness, startup, readiness].some((each) => each?.result === 'fails-once');

function scriptOf(name: string, shape: ContainerShape & { volume?: Volume }): string {
  const { volume, behaviour = 'polite', exceeds } = shape;
  if (behaviour !== 'polite' && behaviour !== 'stubborn') return behaviour === 'succeeds' ? 'exit 0' : 'exit 1';
  const ran = `/${EARLIER_RUNS}/${name}`;
  return [
    ...(volume?.block ? [`exec 3<${DEVICE}`] : []),
    `trap '${behaviour === 'polite' ? 'exit 0' : ''}' TERM`,
    ...(countsRuns(shape) ? [`[ ! -e ${ran} ] || : >/tmp/restarted`, `: >${ran}`] : []),
    ...(exceeds ? [`sleep ${SECONDS_BEFORE_EXCESS} & wait $!`, EXCESSES[exceeds].use] : []),
    forever(volume && !volume.block ? `echo "$POD_UID" >>${DATA}/${LEDGER_FILE}; sleep 0.5` : 'sleep 3600'),
  ].join('; ');
}

/** The timeout is long so that a loaded host does not fail a probe that should pass. */
const probe = ({ result, after, grace }: ProbeShape): V1Probe => ({
  exec: { command: PROBE_COMMANDS[result] },
  initialDelaySeconds: after,
  periodSeconds: 3,
  timeoutSeconds: 30,
  failureThreshold: 1,
  terminationGracePeriodSeconds: grace,
});

/** A shell runs a trap only between commands, or while it is in `wait`. */
const forever = (step: string): string => `while :; do ${step} & wait $!; done`;

const shell = (name: string, image: string, script: string) => ({
  name,
  image,
  imagePullPolicy: 'Never',
  command: ['sh', '-c', script],
});
