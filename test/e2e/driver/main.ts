// The one program of the driver's image. Its first argument says which container it is.
import { parseArgs } from 'node:util';
import { plugin } from './plugin.ts';
import { controller, registrar } from './sidecars.ts';

const text = { type: 'string', default: '' } as const;
const { values, positionals } = parseArgs({
  options: { endpoint: text, 'csi-address': text, 'kubelet-registration-path': text },
  allowPositionals: true,
});
const PARTS: Record<string, () => Promise<void>> = {
  plugin: () => plugin(values.endpoint),
  registrar: () => registrar(values['csi-address'], values['kubelet-registration-path']),
  controller: () => controller(values['csi-address']),
};

// A container's first process ignores a signal that it has no handler for.
process.on('SIGTERM', () => setImmediate(() => process.exit()));
// Waiting for the driver does not by itself keep the process alive.
setInterval(() => {}, 2 ** 30);
void PARTS[positionals[0]!]!();
