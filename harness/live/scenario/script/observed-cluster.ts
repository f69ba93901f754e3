import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import type { Cluster } from '../../cluster/types.ts';
import { Outages } from './outages.ts';
import { startRecording, type Recording, type RecordingOptions } from '../../observe/recording.ts';
import { connect, type Api } from '../../cluster/api.ts';
import type { Driver } from './driver.ts';
import { Attacher } from './attacher.ts';
import type { Recorder } from '../../observe/recorder.ts';
import { Waits } from '../../observe/waits.ts';

const FLUSH_MS = 1000;

/** A cluster under observation, with all that is needed to act on it. */
export interface ObservedCluster {
  cluster: Cluster;
  recorder: Recorder;
  recording: Recording;
  api: Api;
  attacher: Attacher;
  /** The one of --driver, once it is up. */
  driver?: Driver;
  waits: Waits;
  outages: Outages;
  /** Aborts, with the cause, if recording, the history on disk or the attacher fails. Nothing can be waited for after that. */
  broken: AbortSignal;
  /** Stops observing. The cluster stays as it is. */
  close(): Promise<void>;
}

export async function observeCluster(
  cluster: Cluster,
  recorder: Recorder,
  options: Pick<RecordingOptions, 'flags' | 'resume' | 'interrupted'>,
): Promise<ObservedCluster> {
  const api = await connect(cluster.existing?.access ?? cluster.kubeconfig);
  const recording = await startRecording({
    cluster,
    api,
    clock: recorder.clock,
    sink: recorder.take,
    ...options,
  }).catch((error: unknown) => {
    api.close();
    throw error;
  });
  const [broken, closing] = [new AbortController(), new AbortController()];
  setMaxListeners(0, broken.signal, closing.signal);
  const fail = (error: unknown) => {
    if (!closing.signal.aborted) broken.abort(error);
  };
  const waits = new Waits(recorder);
  const attacher = new Attacher({ api, recorder, recording, signal: closing.signal });
  const flushing = setInterval(() => void recorder.history.flush().then(() => recording.durable(), fail), FLUSH_MS);
  recording.failed.catch(fail);
  if (!cluster.existing) {
    attacher.serve().catch(fail);
    // The judge trusts the audit log's silence only once it has heard from it. This pod does not exist.
    void api.core.deleteNamespacedPod({ namespace: 'default', name: `kube-teardown-${randomUUID()}` }).catch(() => {});
  }

  async function close() {
    closing.abort();
    clearInterval(flushing);
    await recording.stop();
    waits.stop();
    api.close();
  }

  const outages = new Outages(cluster.workers.length + 1);
  return { cluster, recorder, recording, api, attacher, waits, outages, broken: broken.signal, close };
}
