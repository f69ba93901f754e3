import { createHash } from 'node:crypto';
import type { V1Container, V1ContainerStatus, V1Probe } from '@kubernetes/client-node';
import { commandDigest } from '../../../history/command-digest.ts';
import type { ContainerRecord } from '../../../history/records.ts';
import { shortId } from '../../../history/short-id.ts';
import { unlessEmpty } from './records.ts';
import { amountOf } from './requests.ts';

const HOOKS = ['exec', 'httpGet', 'tcpSocket'] as const;

export function toContainer(
  container: V1Container,
  role: ContainerRecord['role'],
  statuses: V1ContainerStatus[] = [],
): ContainerRecord {
  const { name, lifecycle, restartPolicy, restartPolicyRules } = container;
  const probes = {
    startup: toProbe(container.startupProbe),
    liveness: toProbe(container.livenessProbe),
    readiness: toProbe(container.readinessProbe),
  };
  const status = statuses.find((candidate) => candidate.name === name);
  return {
    name,
    role,
    preStop: lifecycle?.preStop ? true : undefined,
    preStopAction: lifecycle?.preStop?.sleep?.seconds ?? HOOKS.find((action) => lifecycle?.preStop?.[action]),
    preStopEncrypted: lifecycle?.preStop?.httpGet?.scheme === 'HTTPS' || undefined,
    postStart: lifecycle?.postStart ? true : undefined,
    storageLimit: amountOf(container.resources?.limits, 'ephemeral-storage') || undefined,
    memoryLimit: amountOf(container.resources?.limits, 'memory') || undefined,
    probes: Object.values(probes).some(Boolean) ? probes : undefined,
    restartPolicy: role === 'sidecar' ? undefined : restartPolicy,
    restartRules: restartPolicyRules?.length ? true : undefined,
    restartsOn: unlessEmpty(
      restartPolicyRules?.map(({ exitCodes }) => ({
        exitCodes: exitCodes?.values ?? [],
        except: exitCodes?.operator === 'NotIn' || undefined,
      })),
    ),
    restartsAll: restartPolicyRules?.some(({ action }) => action === 'RestartAllContainers') || undefined,
    revision: revisionOf(container),
    ...(status && toStatus(status)),
  };
}

function toStatus({ state = {}, lastState = {}, containerID, ready, restartCount, started }: V1ContainerStatus) {
  const { running, terminated, waiting } = state;
  const last = lastState.terminated;
  const always = {
    ready,
    restartCount,
    started: started || undefined,
    lastState: last && {
      id: idOf(last.containerID),
      exitCode: last.exitCode,
      reason: last.reason,
      hasMessage: Boolean(last.message) || undefined,
      finishedAt: secondsOf(last.finishedAt),
    },
  };
  // A waiting container's containerID is that of its previous run.
  if (!running && !terminated) return { state: 'waiting', reason: waiting?.reason, ...always } as const;
  return {
    state: terminated ? 'terminated' : 'running',
    id: idOf(terminated?.containerID || containerID),
    exitCode: terminated?.exitCode,
    reason: terminated?.reason,
    hasMessage: Boolean(terminated?.message) || undefined,
    startedAt: secondsOf((terminated ?? running)?.startedAt),
    finishedAt: secondsOf(terminated?.finishedAt),
    ...always,
  } as const;
}

export function toEphemeralContainer(status: V1ContainerStatus) {
  const { state, id, exitCode }: Partial<ContainerRecord> = toStatus(status);
  return { name: status.name, state, id, exitCode };
}

export const secondsOf = (time: Date | undefined): number | undefined =>
  time ? new Date(time).getTime() / 1000 : undefined;

const idOf = (id: string | undefined) => (id ? shortId(id) : undefined);

/** The API server fills the defaults in, so these are only for the types' sake. */
const toProbe = (probe: V1Probe | undefined) =>
  probe && {
    initialDelay: probe.initialDelaySeconds ?? 0,
    period: probe.periodSeconds ?? 10,
    timeout: probe.timeoutSeconds ?? 1,
    failureThreshold: probe.failureThreshold ?? 3,
    successThreshold: probe.successThreshold,
    command: digestOf(probe.exec?.command),
    grace: probe.terminationGracePeriodSeconds,
  };

const digestOf = (command: string[] | undefined) =>
  command && !command.some((word) => /\$[($]/.test(word)) ? commandDigest(command) : undefined;

function revisionOf({ image, resources = {}, resizePolicy = [] }: V1Container): string {
  const sizes = resizePolicy
    .filter(({ restartPolicy }) => restartPolicy === 'RestartContainer')
    .map(({ resourceName }) => [resources.requests?.[resourceName], resources.limits?.[resourceName]]);
  return createHash('sha256')
    .update(JSON.stringify([image, sizes]))
    .digest('hex')
    .slice(0, 8);
}
