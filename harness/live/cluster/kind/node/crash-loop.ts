import { setTimeout as delay } from 'node:timers/promises';
import { EnvironmentError } from '../../../../errors.ts';
import type { ClusterNode } from '../../types.ts';
import { IMAGES_UNIT } from '../../units.ts';
import { AGENT_UNIT, PREPARE_UNIT } from './configuration.ts';

/** Each look starts the engine's client, at a time when the boot needs the processors. */
const POLL_MS = 4000;
const RESTARTS_THAT_MAKE_A_LOOP = 3;
/** Causes come before what they break. */
const UNITS = [PREPARE_UNIT, 'containerd.service', IMAGES_UNIT, AGENT_UNIT, 'kubelet.service'];
/** The forms in which kubelets from 1.17 on, and then other programs, say why they are exiting. */
const FATAL_LINES = [/^F\d{4} |^panic: |"command failed"|Failed to (run|start|load)|unknown flag/, /^\w*Error\b/];

/** Throws with a daemon's own last words once it keeps failing. kubeadm would wait four minutes and say less. */
export async function watchForCrashLoops(nodes: ClusterNode[], signal: AbortSignal): Promise<never> {
  for (;;) {
    await delay(POLL_MS, undefined, { signal });
    for (const node of nodes) {
      // The node may not exist yet.
      const states = await node.run(['systemctl', 'show', '-p', 'Id,NRestarts,ActiveState', ...UNITS]).catch(() => '');
      const unit = failingUnit(states);
      if (!unit) continue;
      const journal = await node.run(['journalctl', '--no-pager', '-o', 'cat', '-n', '3000', `_SYSTEMD_UNIT=${unit}`]);
      if (awaitsKubeadm(journal)) continue;
      throw new EnvironmentError(`${unit.replace('.service', '')} cannot start on ${node.name}: ${fatalLine(journal)}`);
    }
  }
}

export function failingUnit(states: string): string | undefined {
  const failing = (state: string) =>
    /^ActiveState=failed$/m.test(state) || Number(/^NRestarts=(\d+)/m.exec(state)?.[1]) >= RESTARTS_THAT_MAKE_A_LOOP;
  return /^Id=(.*)$/m.exec(states.split('\n\n').find(failing) ?? '')?.[1];
}

/** Before 1.19 kubeadm starts the kubelet and only then makes its keys, which on a slow host takes several restarts. */
export const awaitsKubeadm = (journal: string): boolean =>
  /bootstrap-kubelet\.conf: no such file/.test(fatalLine(journal));

export function fatalLine(journal: string): string {
  const lines = journal.split('\n').filter((line) => line.trim() !== '');
  const fatal = FATAL_LINES.map((pattern) => lines.findLast((line) => pattern.test(line))).find(Boolean);
  return fatal ?? lines.at(-1) ?? 'it printed nothing';
}
