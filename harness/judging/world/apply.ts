import type { Event, EventOf } from '../../history/events.ts';
import { applyCall, endDelays } from './apply-calls.ts';
import {
  applyContainer,
  applyDaemon,
  applyDeparture,
  applyFault,
  applyGap,
  applyHolding,
  applyKubeletConfig,
  applyPower,
  applyReachability,
} from './apply-nodes.ts';
import { applyAudit, applyNamespace, applyPod } from './apply-pods.ts';
import { applyLog } from './apply-logs.ts';
import { applyBusy, applyDisk, applyLedger, applyMount, applyUse } from './apply-mounts.ts';
import { applyExit, applyOomKill, applyProbe, noteCall, noteStatus, noteWarning } from './apply-status.ts';
import { applyStored } from './apply-stored.ts';
import { applyAttachment, applyNodeRecord, applyVolume } from './apply-volumes.ts';
import { applyPlugin, reviewDrivers } from './drivers.ts';
import { endingInReason, endingsInLog, passActiveDeadlines } from './endings.ts';
import { applyManifest } from './manifests.ts';
import type { World } from './world.ts';

/** Folds one event into the world. Hearing the same state twice changes nothing. */
export function apply(world: World, event: Event): void {
  const { kind, t } = event;
  world.heardAt.set(kind, t);
  const { seq, node, via } = event as Partial<EventOf<'call'>>;
  if (seq !== undefined && node !== undefined) world.node(via ?? node).heardAt.set(kind, t);
  applyStored(world, event);
  switch (kind) {
    case 'call':
      applyCall(world, event);
      return noteCall(world, event);
    case 'exit':
      return applyExit(world, event);
    case 'oom':
      return applyOomKill(world, event);
    case 'probe':
      return applyProbe(world, event);
    case 'holding':
      return applyHolding(world, event);
    case 'pod':
      applyPod(world, event);
      return noteStatus(world, event);
    case 'container':
      return applyContainer(world, event);
    case 'mount':
      return applyMount(world, event);
    case 'use':
      return applyUse(world, event);
    case 'audit':
      return applyAudit(world, event);
    case 'tick':
      endDelays(world);
      passActiveDeadlines(world);
      return world.starvation.tick(t, event.load);
    case 'log':
      endingsInLog(world, event);
      return applyLog(world, event);
    case 'namespace':
      return applyNamespace(world, event);
    case 'node':
      if (event.gone && world.existing) applyDeparture(world, event);
      return applyNodeRecord(world, event);
    case 'volume':
      return applyVolume(world, event);
    case 'attachment':
      return applyAttachment(world, event);
    case 'disk':
      return applyDisk(world, world.volume(event.volume), event.device);
    case 'busy':
      return applyBusy(world, event);
    case 'ledger':
      return applyLedger(world, event);
    case 'daemon':
      return applyDaemon(world, event);
    case 'power':
      applyPower(world, event);
      return reviewDrivers(world, world.node(event.node));
    case 'plugin':
      return applyPlugin(world, event);
    case 'fault':
      applyFault(world, event);
      return event.node === undefined ? undefined : reviewDrivers(world, world.node(event.node));
    case 'reachability':
      applyReachability(world, event);
      return reviewDrivers(world, world.node(event.node));
    case 'gap':
      return applyGap(world, event);
    case 'manifest':
      return applyManifest(world, event);
    case 'kubelet':
      return applyKubeletConfig(world, event);
    case 'warning': {
      noteWarning(world, event);
      const pod = world.pods.get(event.uid ?? '');
      pod?.warnings.add(event.reason);
      return pod && endingInReason(world, pod, event);
    }
    case 'clock':
      return void (world.node(event.node).uncertaintyMs = event.uncertaintyMs);
    case 'cluster':
      return void (world.existing = event.existing);
    case 'listed':
      return void world.listed.add(event.of);
    default:
      return;
  }
}
