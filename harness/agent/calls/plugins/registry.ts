// The CSI drivers that are offered to the kubelet, found as it finds them.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent } from '../../observers/files.ts';
import { PluginSocket } from './plugin-socket.ts';
import { Answer, askRegistration } from './questions.ts';
import { SocketName } from './socket-name.ts';

export function watchRegistry(folder: string, except: string, onNews: () => void) {
  const newRegistrar = (name: string) => ({
    socket: new PluginSocket(new SocketName(folder, name), onNews),
    info: new Answer(askRegistration),
  });
  const registrars = new Map<string, ReturnType<typeof newRegistrar>>();

  async function look(): Promise<{ driver: string; endpoint: string }[]> {
    const entries = ifPresent(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    for (const { name } of entries.filter((entry) => entry.isSocket())) {
      if (name !== except && !name.startsWith('.') && !registrars.has(name)) registrars.set(name, newRegistrar(name));
    }
    const offered = [];
    for (const [name, { socket, info }] of registrars) {
      await socket.look();
      if (!entries.some((entry) => entry.name === name) && !socket.link) registrars.delete(name);
      if (!socket.link) continue;
      info.seek(socket.link.upstream, onNews);
      if (info.value?.type !== 'CSIPlugin') continue;
      // With no endpoint, the driver serves on the same socket.
      offered.push({ driver: info.value.driver, endpoint: info.value.endpoint || join(folder, name) });
    }
    return offered;
  }

  return { look, close: () => Promise.all([...registrars.values()].map(({ socket }) => socket.close())) };
}
