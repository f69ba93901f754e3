// The commands that a watched command runs.
import { ask, type Request } from '../live/modes/watch/socket.ts';

const DEFAULT_FAULT_MS = 20_000;

export const mark = (name: string): Promise<number> => askWatch({ verb: 'mark', name });

export const fault = (name: string, node: string | undefined, flags: { for?: number }): Promise<number> =>
  askWatch({ verb: 'fault', name, node, ms: flags.for ?? DEFAULT_FAULT_MS });

async function askWatch(request: Request): Promise<number> {
  await ask(process.env.KUBE_TEARDOWN_SOCKET, request, (line) => console.log(line));
  return 0;
}
