import { rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { messageOf } from '../../../../errors.ts';
import { command } from '../host/command.ts';
import { linkInto } from '../host/files.ts';
import { kubeletOf } from '../image/source.ts';
import { untilRejoined } from './readiness.ts';
import { type ClusterRecord, exchangeOf, kubeconfigOf } from '../host/record.ts';
import type { ClusterNode, ProgressMonitor } from '../../types.ts';
import { OTHER_KUBELET } from './scripts.ts';

const NO_SUCH_NODE = /no such (container|object)/i;

export function containerNode(record: ClusterRecord, name: string, monitor: ProgressMonitor): ClusterNode {
  const { engine } = record;
  const exchange = exchangeOf(record, name);
  const isRunning = () =>
    command(engine, ['container', 'inspect', '--format={{.State.Running}}', name]).then(
      (running) => running === 'true',
      // An engine that cannot be asked says nothing of the node.
      (error: unknown) => (NO_SUCH_NODE.test(messageOf(error)) ? false : Promise.reject(error)),
    );
  return {
    name,
    role: name.endsWith('-control-plane') ? 'control-plane' : 'worker',
    exchange,
    isRunning,
    run: (argv, options = {}) =>
      command(engine, ['exec', ...(options.input === undefined ? [] : ['--interactive']), name, ...argv], options),
    async kill() {
      if (!(await isRunning())) return;
      await command(engine, ['kill', name]);
      await command(engine, ['wait', name]);
    },
    async start() {
      if (await isRunning()) return;
      const since = new Date();
      await command(engine, ['start', name]);
      await untilRejoined(kubeconfigOf(record), name, since, monitor.signal);
    },
    async installKubelet(release) {
      const target = join(exchange, OTHER_KUBELET);
      if (release === undefined) return rm(target, { force: true });
      await linkInto(await kubeletOf(engine, release, monitor), `${target}.new`);
      await rename(`${target}.new`, target);
      // Renaming one hard link onto another of the same file leaves both.
      await rm(`${target}.new`, { force: true });
    },
  };
}
