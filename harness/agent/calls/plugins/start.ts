// Other people's CSI drivers on this node. It is always reported whether they are there. Their sockets' names are taken,
// and their calls so recorded and caught, only once the harness has asked for that.
import { basename, dirname } from 'node:path';
import { messageOf } from '../../../errors.ts';
import type { NodeReport } from '../../../history/events.ts';
import { driverSockets } from '../../paths.ts';
import type { State } from '../../state.ts';
import { openFolderOf, placeOf } from './folders.ts';
import type { ForwardOptions } from './forward.ts';
import { PluginSocket } from './plugin-socket.ts';
import { type Client, type Known, Plugin } from './plugin.ts';
import { watchRegistry } from './registry.ts';

const LOOK_MS = 250;

export interface Saved {
  isProxying: boolean;
  known: Known[];
}

export interface PluginsOptions {
  kubeletRoot: string;
  /** A folder with a short path, for the agent's own use. */
  links: string;
  report: (event: NodeReport) => void;
  /** Those that run. If it `isUrgent`, even one that has only just started. */
  sidecars: (isUrgent?: boolean) => (Client & { socket: string })[];
  state: State<Saved>;
  /** Without it the drivers can only be watched. */
  proxy?: ForwardOptions;
}

export function watchPlugins({ kubeletRoot, links, report, sidecars, state, proxy }: PluginsOptions) {
  const { registration } = driverSockets(kubeletRoot);
  const registry = watchRegistry(dirname(registration), basename(registration), lookSoon);
  const plugins = new Map<string, { plugin: Plugin; closeFolder: () => void }>();
  const saved = state.load();
  let isProxying = saved?.isProxying ?? false;
  /** The last that was said of each role of each socket. */
  const reported = new Map<string, string>();
  let isClosed = false;
  let last = Promise.resolve();
  let next: Promise<void> | undefined;

  function pluginAt(socket: string, known: Known = { socket, controllerSidecars: [] }): Plugin | undefined {
    const place = placeOf(socket);
    if (place === undefined || plugins.has(place)) return plugins.get(place ?? '')?.plugin;
    const folder = openFolderOf(socket, links, lookSoon);
    const plugin = new Plugin(known, new PluginSocket(folder.name, lookSoon), lookSoon);
    plugins.set(place, { plugin, closeFolder: folder.close });
    return plugin;
  }

  const clientsAt = (place: string, all = sidecars(true)) => all.filter(({ socket }) => placeOf(socket) === place);

  async function lookAtAll() {
    const isGone = (place: string, { known }: Plugin) => placeOf(known.socket) !== place;
    const lookAtEach = async () => {
      for (const [place, { plugin }] of plugins) {
        const looked = isGone(place, plugin)
          ? plugin.close()
          : plugin.look(isProxying && !isClosed ? proxy : undefined, () => clientsAt(place));
        await looked.catch((error: unknown) => console.error(`${plugin.known.socket}: ${messageOf(error)}`));
      }
    };
    // First, as a sidecar may be about to connect to a socket that has just been made.
    await lookAtEach();
    const offered = await registry.look();
    const running = sidecars();
    const before = plugins.size;
    for (const { socket } of running) pluginAt(socket);
    const registered = offered.map(({ driver, endpoint }) => {
      const plugin = pluginAt(endpoint);
      if (plugin) Object.assign(plugin.known, { driver, wasRegistered: true });
      return plugin;
    });
    if (plugins.size > before) await lookAtEach();

    for (const [place, { plugin, closeFolder }] of plugins) {
      for (const event of plugin.describe(registered.includes(plugin), clientsAt(place, running))) {
        const text = JSON.stringify(event);
        if (reported.get(`${event.role} ${place}`) !== text) report(event);
        reported.set(`${event.role} ${place}`, text);
      }
      if (!isGone(place, plugin) || plugin.isServed) continue;
      plugins.delete(place);
      for (const role of ['node', 'controller']) reported.delete(`${role} ${place}`);
      closeFolder();
    }
    if (isProxying || saved || plugins.size > 0)
      state.save({ isProxying, known: [...plugins.values()].map(({ plugin }) => plugin.known) });
  }

  /** Resolves after a look that begins later than this call. */
  function look(): Promise<void> {
    next ??= last = last.then(async () => {
      next = undefined;
      if (!isClosed) await lookAtAll().catch((error: unknown) => console.error(error));
    });
    return next;
  }

  function lookSoon() {
    void look();
  }

  for (const known of saved?.known ?? []) pluginAt(known.socket, known);
  const timer = setInterval(lookSoon, LOOK_MS);
  lookSoon();

  return {
    proxyDrivers: async () => {
      if (!proxy) throw new Error('This agent only observes');
      isProxying = true;
      await look();
    },
    /** A container is about to be made. If it is a sidecar whose driver listens already, the name is taken before this resolves. */
    expect(socketOf: () => string | undefined): Promise<void> | undefined {
      const socket = isProxying ? socketOf() : undefined;
      return socket !== undefined && pluginAt(socket) ? look() : undefined;
    },
    reportAgain: () => {
      reported.clear();
      lookSoon();
    },
    /** The names are given back before this returns. */
    close: async () => {
      isClosed = true;
      clearInterval(timer);
      const closeAll = () =>
        Promise.all([registry.close(), ...[...plugins.values()].map(({ plugin }) => plugin.close())]);
      await Promise.all([closeAll(), last.then(closeAll)]);
      for (const { closeFolder } of plugins.values()) closeFolder();
    },
  };
}
