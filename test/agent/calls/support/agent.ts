import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { driverSockets } from '../../../../harness/agent/paths.ts';
import type { Mounter } from '../../../../harness/agent/calls/csi/mounter.ts';
import { startCalls } from '../../../../harness/agent/calls/start.ts';
import type { PluginsOptions } from '../../../../harness/agent/calls/plugins/start.ts';
import { stateIn } from '../../../../harness/agent/state.ts';
import { eventSchema, type EventOf } from '../../../../harness/history/events.ts';
import { fakeMounter } from './mounter.ts';
import type { Defer } from './peer.ts';

/** The proxy and the driver, with everything in one folder. */
export async function startAgent(defer: Defer, root: string, mounter: Mounter = fakeMounter().mounter) {
  const events: EventOf<'call'>[] = [];
  const plugins: EventOf<'plugin'>[] = [];
  const busy: string[] = [];
  const concealed: string[] = [];
  /** What the node has, for a test to fill in. */
  const sidecars: ReturnType<PluginsOptions['sidecars']> = [];
  const mounts: string[] = [];
  const sockets = { proxySocket: join(root, 'run/cri.sock'), runtimeSocket: join(root, 'runtime.sock') };
  const calls = await startCalls(
    {
      node: 'worker',
      report(report) {
        const event = eventSchema.parse({ t: 0, node: 'worker', ...report });
        if (event.kind === 'plugin') plugins.push(event);
        else events.push(event as EventOf<'call'>);
      },
      conceal: (value) => concealed.push(value),
      sidecars: () => sidecars,
      mountsAt: (path) => mounts.filter((each) => each === path).length,
      onBusy: (path) => busy.push(path),
    },
    {
      ...sockets,
      kubeletRoot: root,
      mounter,
      links: join(root, 'links'),
      pluginState: stateIn(join(root, 'plugins.json')),
      cniPlugins: [],
      cniCommand: [],
    },
  );
  defer(calls.close);
  /** The given fields of each event of a method, joined by spaces, with `-` for one that is absent. */
  const recorded = (method: string, ...fields: (keyof EventOf<'call'>)[]) =>
    events.filter((event) => event.method === method).map((event) => fields.map((key) => event[key] ?? '-').join(' '));
  return { ...calls, ...sockets, ...driverSockets(root), events, plugins, busy, concealed, sidecars, mounts, recorded };
}

export async function until(condition: () => unknown): Promise<void> {
  for (let attempt = 0; !condition(); attempt++) {
    if (attempt === 4000) throw new Error(`Never true: ${condition.toString()}`);
    await sleep(5);
  }
}
