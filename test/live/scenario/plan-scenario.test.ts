import assert from 'node:assert/strict';
import { call, NODE, VOLUME, WRITER, type Statement } from '../../../harness/judging/grid/plan/statement.ts';
import { faultsFor } from '../../../harness/live/scenario/faults/table.ts';
import { carryOut } from '../../../harness/live/scenario/plan-scenario.ts';
import type { ScenarioContext } from '../../../harness/live/scenario/scenario.ts';
import { Skip } from '../../../harness/live/scenario/script/skip.ts';
import type { Pod } from '../../../harness/live/scenario/workloads/pod.ts';
import { suite } from '../../support/test.ts';
import { DEVICE, mockCluster } from './mock-cluster.ts';

const test = suite("a plan's faults");
const UID = '00000000-0000-0000-0000-000000000001';
const GLOBAL = 'plugins/csi/globalmount';
const OWN = `pods/${UID}/volumes/kubernetes.io~csi/pv/mount`;
const KILL_SANDBOX = call('faults.killSandbox', WRITER);
const HOLD_GLOBAL = call('faults.holdMountBusy', NODE, VOLUME);
const FAULTS = [
  KILL_SANDBOX,
  HOLD_GLOBAL,
  call('faults.holdMountBusy', NODE, VOLUME, { innermostOf: WRITER }),
  call('faults.truncateVolumeData', NODE, WRITER, VOLUME),
  call('faults.loseMounts', NODE, WRITER),
];

/** A pod of which its node has shown nothing yet. */
function withWriter(defer: (cleanUp: () => unknown) => void, phase = 'Running') {
  const cluster = mockCluster(defer);
  const { emit, workers } = cluster;
  const script = cluster.script();
  const node = workers[0].name;
  const spec = { namespace: 'shop', grace: 30, restartPolicy: 'Never', containers: [] };
  emit({ kind: 'pod', pod: { ...spec, uid: UID, name: 'writer', node, phase } });
  emit({ kind: 'disk', volume: 'pv', device: DEVICE });
  const writer = { name: 'writer', state: script.world.pod(UID) } as Pod;
  const volume = { name: 'pv', state: script.world.volume('pv') };
  const faults = faultsFor(script);
  const context = { namespace: { script }, workers, faults, writer, volume } as unknown as ScenarioContext;
  function show(folders: string[], gone?: true) {
    emit({ kind: 'container', node, id: 'sandbox', pod: UID, pid: 7, gone });
    for (const path of folders.map((folder) => `/var/lib/kubelet/${folder}`))
      emit({ kind: 'mount', node, id: path, path, device: DEVICE, root: '/', fs: 'ext4', gone });
  }
  const outcomeOf = (statement: Statement) =>
    carryOut([statement], context).then(
      () => 'landed',
      (error: Error) => `${error instanceof Skip ? 'skipped' : 'failed'}: ${error.message}`,
    );
  return { ...cluster, writer, faults, show, outcomeOf };
}

test('one whose sandbox or mount has gone skips a plan, and still fails any other scenario', async ({ defer }) => {
  const { show, outcomeOf, faults, writer } = withWriter(defer);
  show([GLOBAL, OWN]);
  show([OWN, GLOBAL], true);
  for (const fault of FAULTS)
    assert.match(await outcomeOf(fault), /^skipped: .* had nothing left to act on: .* has no /);
  await assert.rejects(faults.killSandbox(writer), (error) => !(error instanceof Skip));
});

test('one whose sandbox or mount was never seen skips only if the pod has ended', async ({ defer }) => {
  for (const fault of FAULTS) {
    assert.match(await withWriter(defer).outcomeOf(fault), /^failed: .* has no /);
    assert.match(await withWriter(defer, 'Failed').outcomeOf(fault), /^skipped/);
  }
});

test('a sandbox that ends while the fault is being recorded skips too', async ({ defer }) => {
  const { show, outcomeOf, quirks } = withWriter(defer);
  show([]);
  quirks.flush = async () => show([], true);
  assert.match(await outcomeOf(KILL_SANDBOX), /^skipped: .*it had ended already/);
});

test('a global mount that is missing under a mounted pod is a failure', async ({ defer }) => {
  const { show, outcomeOf } = withWriter(defer);
  show([GLOBAL, OWN]);
  show([GLOBAL], true);
  assert.match(await outcomeOf(HOLD_GLOBAL), /^failed: .*no global mount/);
});

test('one that has its target and does not land is a failure, even if the pod has ended', async ({ defer }) => {
  const { show, outcomeOf, quirks } = withWriter(defer, 'Failed');
  show([GLOBAL, OWN]);
  quirks.refuses = /./;
  for (const fault of FAULTS) assert.match(await outcomeOf(fault), /^failed: The fault did not land/);
});

test.run();
