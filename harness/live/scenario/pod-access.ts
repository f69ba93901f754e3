// Runs a program in a pod and reads its logs, through the API as a user would.
import { Writable } from 'node:stream';
import type { V1Status } from '@kubernetes/client-node';
import { EnvironmentError } from '../../errors.ts';
import { loadClient } from '../cluster/api.ts';
import { secrets } from '../cluster/secrets.ts';
import { PATIENCE, type RunningScript } from './script/running-script.ts';
import { warnOfUnknownFields } from './script/unknown-fields.ts';
import type { Pod } from './workloads/pod.ts';

const KEPT_BYTES = 16 << 20;

/** Without `container`, the first that is no init container or sidecar. */
export interface PodAccess {
  /** Gives any exit code. Throws if the program could not be run, or has not ended after three minutes. */
  exec: (
    pod: Pod,
    argv: string[],
    options?: { container?: string },
  ) => Promise<{ exitCode: number; stdout: string; stderr: string }>;
  logs: (pod: Pod, options?: { container?: string; previous?: boolean }) => Promise<string>;
}

export const podAccessFor = (script: RunningScript): PodAccess => ({
  async exec(pod, argv, options = {}) {
    warnOfUnknownFields('exec', options, { container: true });
    if (!Array.isArray(argv) || argv.length === 0)
      throw new Error("exec needs a list of words, such as ['sh', '-c', 'ls']");
    const container = containerOf(pod, options);
    // The reason goes into the history, which holds no arguments.
    const failure = (cause = 'the connection ended') =>
      new EnvironmentError(secrets.text(`Could not run ${argv[0]} in pod ${pod.name}: ${cause}`));
    const [stdout, stderr] = [collector(), collector()];
    const { Exec } = await loadClient();
    let status: V1Status | undefined;
    let isClosed = false;
    const socket = await new Exec(script.observed.api.config)
      .exec(
        pod.namespace,
        pod.name,
        container,
        argv,
        stdout.stream,
        stderr.stream,
        null,
        false,
        (last) => (status = last),
      )
      .catch((error: { message?: string }) => {
        // A refused upgrade gives only its status code.
        const isListed = pod.state.record?.containers.some(({ name }) => name === container);
        throw failure(isListed ? error.message : `it has no container ${container} (${error.message})`);
      });
    socket.addEventListener('close', () => (isClosed = true));
    await script
      .until(`${argv[0]} has ended in pod ${pod.name}`, () => isClosed || status !== undefined, PATIENCE)
      .finally(() => socket.close());
    const code = status?.details?.causes?.find(({ reason }) => reason === 'ExitCode')?.message;
    if (status?.status !== 'Success' && code === undefined) throw failure(status?.message);
    return { exitCode: Number(code ?? 0), stdout: stdout.text(), stderr: stderr.text() };
  },

  async logs(pod, options = {}) {
    warnOfUnknownFields('logs', options, { container: true, previous: true });
    const { name, namespace } = pod;
    const query = { name, namespace, container: containerOf(pod, options), previous: options.previous };
    const read = () => script.observed.api.core.readNamespacedPodLog({ ...query, limitBytes: KEPT_BYTES });
    return String((await script.send(`read the logs of pod ${name}`, read)) ?? '');
  },
});

function containerOf({ name, state }: Pod, { container }: { container?: string }): string {
  return container ?? state.record?.containers.find(({ role }) => role === 'main')?.name ?? name;
}

function collector() {
  const chunks: Buffer[] = [];
  let bytes = 0;
  const stream = new Writable({
    write(chunk: Buffer, _, done) {
      if (bytes < KEPT_BYTES) chunks.push(chunk);
      bytes += chunk.length;
      done();
    },
  });
  return { stream, text: () => Buffer.concat(chunks).toString() };
}
