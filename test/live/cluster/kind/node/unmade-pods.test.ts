import assert from 'node:assert/strict';
import { whyUnmade } from '../../../../../harness/live/cluster/kind/node/unmade-pods.ts';
import { suite } from '../../../../support/test.ts';

const test = suite('pods that a runtime cannot make');
const quote = JSON.stringify;
const CAUSE = 'OCI runtime create failed: no "cpu" controller';

const failure = (cause: string, pod: string) =>
  `failed to "CreatePodSandbox" for "${pod}_kube-system(1a)" with CreatePodSandboxError: ` +
  quote(`Failed to create sandbox for pod "${pod}_kube-system(1a)": rpc error: code = Unknown desc = ${cause}`);
const structured = (error: string, pod = 'etcd-node') =>
  `E1231 10:42:43.6 173 pod_workers.go:1324] "Error syncing pod, skipping" err=${quote(error)} pod="kube-system/${pod}" podUID="1a"`;
const line = (cause = CAUSE, pod = 'etcd-node') => structured(failure(cause, pod), pod);
const why = (lines: string[], hope = true) => whyUnmade(lines.join('\n'), 'node', ['etcd', 'kube-scheduler'], { hope });

test("a third refusal of one pod is given in the runtime's words, from an old kubelet or a new one", () => {
  const old = `E1231 13:37:18.5 151 pod_workers.go:191] Error syncing pod 1a, skipping: ${failure(CAUSE, 'etcd-node')}`;
  for (const each of [line(), old]) {
    assert.equal(why([each, each, line(CAUSE, 'kube-scheduler-node')]), undefined);
    assert.equal(why([each, each, each]), `the runtime cannot create a sandbox for etcd on node: ${CAUSE}`);
  }
});

test('a runtime whose sandboxes have no process fails at the first container', () => {
  const each = structured(`failed to "StartContainer" for "etcd" with CreateContainerError: ${quote(`${CAUSE}\n`)}`);
  assert.equal(why([each, each, each]), `the runtime cannot create a container for etcd on node: ${CAUSE}`);
});

test('a runtime that is only slow is named once the boot has failed, and other pods never are', () => {
  for (const cause of ['context deadline exceeded', 'name "etcd" is reserved for "2b"']) {
    assert.equal(why([line(cause), line(cause), line(cause)]), undefined);
    assert.equal(why([line(cause)], false), `the runtime cannot create a sandbox for etcd on node: ${cause}`);
  }
  assert.equal(why([line(CAUSE, 'coredns-1')], false), undefined);
});

test.run();
