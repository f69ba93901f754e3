// What each kind of workload allows an update, with its percentages worked out.
import type { V1DaemonSet, V1Deployment, V1StatefulSet } from '@kubernetes/client-node';
import { scaled, type Rollout } from '../../../history/objects.ts';

export function deploymentRollout({ spec }: V1Deployment): Rollout | undefined {
  if (!spec?.strategy?.rollingUpdate) return undefined;
  const { replicas: size = 1, minReadySeconds = 0, paused } = spec;
  const { maxSurge = 0, maxUnavailable = 0 } = spec.strategy.rollingUpdate;
  const least = scaled(maxSurge, size) > 0 ? 0 : 1;
  return {
    size,
    maxUnavailable: Math.max(least, scaled(maxUnavailable, size, Math.floor)),
    minReadySeconds,
    halted: paused || undefined,
  };
}

export function statefulSetRollout({ spec }: V1StatefulSet): Rollout | undefined {
  const { replicas: size = 1, minReadySeconds = 0, updateStrategy: { type, rollingUpdate } = {} } = spec ?? {};
  if (type !== 'RollingUpdate' && type !== 'OnDelete') return undefined;
  return {
    size,
    maxUnavailable: Math.max(1, scaled(rollingUpdate?.maxUnavailable ?? 1, size)),
    minReadySeconds,
    partition: rollingUpdate?.partition,
    halted: type === 'OnDelete' || undefined,
  };
}

export function daemonSetRollout({ spec, status }: V1DaemonSet): Rollout {
  const { type, rollingUpdate } = spec?.updateStrategy ?? {};
  const size = status?.desiredNumberScheduled ?? 0;
  return {
    size,
    maxUnavailable: Math.max(1, scaled(rollingUpdate?.maxUnavailable ?? 1, size)),
    minReadySeconds: spec?.minReadySeconds ?? 0,
    halted: type !== 'RollingUpdate' || undefined,
  };
}
