import { statSync } from 'node:fs';
import type { Mounter } from '../../../../harness/agent/calls/csi/mounter.ts';

/** A mount table in memory, over real paths. */
export function fakeMounter() {
  const table = new Map<string, { device: string; raw: boolean; options: string[] }>();
  const busy = new Set<string>();
  const hooks = { beforeMount: async () => {} };
  const deviceOf = (file: string) => /^\/dev\/loop(\d)$/.exec(file)?.[1]?.replace(/^/, '7:');
  const mounter: Mounter = {
    deviceOf: async (file) => deviceOf(file),
    mountedAt: async (path) => table.get(path),
    isReadOnly: async (path) => table.get(path)!.options.includes('ro'),
    async mount(source, target, { fsType, options }) {
      await hooks.beforeMount();
      const { device, raw } = table.get(source) ?? { device: deviceOf(source) ?? 'the root disk', raw: !fsType };
      if (table.has(target) || statSync(target).isDirectory() === raw) throw new Error(`mount: bad target ${target}`);
      table.set(target, { device, raw, options });
    },
    async unmount(path) {
      if (busy.has(path)) throw new Error(`umount: ${path}: target is busy.`);
      if (!table.delete(path)) throw new Error(`umount: ${path}: not mounted.`);
    },
  };
  return { mounter, table, busy, hooks };
}
