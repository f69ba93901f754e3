// The controllers that a cluster with Services has in each node. They run apart from the agent, and observe nothing.
import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Node, V1PersistentVolume, V1PersistentVolumeClaim, V1StorageClass } from '@kubernetes/client-node';
import { apiClient } from './api.ts';
import { CLASSES, keepOneDefault } from './default-class.ts';
import { provision, reclaim, VOLUMES } from './provisioner.ts';
import { ADD_ON_SETTINGS, type AddOnSettings } from './settings.ts';

const VOLUME_ROOT = '/var/lib/kube-teardown-volumes';
const RETRY_MS = 1000;

export async function runAddOns(): Promise<never> {
  const settings = JSON.parse(readFileSync(ADD_ON_SETTINGS, 'utf8')) as AddOnSettings;
  const { write, follow } = apiClient(settings);
  const node = hostname();
  const place = { node, root: VOLUME_ROOT, mountTable: '/proc/self/mountinfo', write };
  let wake = () => {};
  const onChange = () => wake();
  const classes = follow<V1StorageClass>(CLASSES, onChange);
  const claims = follow<V1PersistentVolumeClaim>('/api/v1/persistentvolumeclaims', onChange);
  const volumes = follow<V1PersistentVolume>(VOLUMES, onChange);
  const nodes = follow<V1Node>('/api/v1/nodes', onChange, `fieldSelector=metadata.name%3D${node}`);

  // A Node that was deleted and has registered again needs it too.
  const statePodRange = async ({ spec }: V1Node) =>
    spec?.podCIDR ?? write('PATCH', `/api/v1/nodes/${node}`, { spec: { podCIDR: settings.podRanges[node] } });

  for (;;) {
    const changed = new Promise<void>((resolve) => (wake = resolve));
    const provisioned = new Set(volumes().map(({ spec }) => spec?.claimRef?.uid));
    const waiting = claims().filter(({ metadata }) => !provisioned.has(metadata?.uid));
    const outcomes = await Promise.allSettled([
      keepOneDefault(write, classes()),
      ...nodes().map(statePodRange),
      ...waiting.map((claim) => provision(place, claim, classes())),
      ...volumes().map((volume) => reclaim(place, volume)),
    ]);
    const failures = outcomes.filter((outcome) => outcome.status === 'rejected');
    for (const { reason } of failures) console.error(String(reason));
    await Promise.race([changed, ...(failures.length > 0 ? [sleep(RETRY_MS)] : [])]);
  }
}
