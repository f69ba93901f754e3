import assert from 'node:assert/strict';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { observeAudit } from '../../../harness/agent/observers/audit.ts';
import { observeBlindness } from '../../../harness/agent/observers/blindness.ts';
import { follow } from '../../../harness/agent/observers/follow.ts';
import { missingAuditLog, unknownContainer } from '../../../harness/agent/observers/sources.ts';
import { containerd } from '../../../harness/agent/runtimes/containerd.ts';
import { stateIn } from '../../../harness/agent/state.ts';
import type { NodeReport } from '../../../harness/history/events.ts';
import { until } from '../../live/observe/until.ts';
import { suite } from '../../support/test.ts';

const test = suite('blind observers');

function start(folder: string) {
  const told: string[] = [];
  const report = (event: NodeReport) => event.kind === 'observer' && told.push(event.reason ?? `${event.source} sees`);
  return { told, ...observeBlindness(report, stateIn(join(folder, 'blind'))) };
}

test('a passing problem is not told, and a lasting one is until it ends, even after a restart', async ({ folder }) => {
  const root = await folder();
  const first = start(root);
  const [check, other] = [first.check('log', 2), first.check('log')];
  for (const problem of ['passing', undefined, 'lasting', 'lasting', 'lasting']) check(problem);
  other(undefined);
  assert.deepEqual(first.told, ['lasting']);
  assert.deepEqual(first.standing(), [{ kind: 'observer', source: 'log', sees: false, reason: 'lasting' }]);
  const second = start(root);
  second.check('log')(undefined);
  assert.deepEqual([second.told, second.standing()], [['log sees'], []]);
});

test('a program that cannot be started is told', async ({ folder, signal }) => {
  const { told, check } = start(await folder());
  follow(
    () => ['/no/journalctl'],
    () => {},
    check('log'),
  );
  await until(signal, () => told.length);
  assert.match(told[0]!, /journalctl keeps failing: .*ENOENT/);
});

test('an audit entry that cannot be parsed is told, and one of another request is not', async ({ folder }) => {
  const root = await folder();
  const { told, check } = start(root);
  const log = join(root, 'audit.log');
  const poll = observeAudit(log, { append() {}, stampFor: (at) => at }, stateIn(join(root, 'at')), check('audit'));
  appendFileSync(log, '{"verb":"patch","requestObject":[]}\n');
  poll();
  assert.equal(told.length, 0);
  appendFileSync(log, '{"verb":"delete","stageTimestamp":5}\n{"verb":"get"}\n');
  poll();
  assert.deepEqual(told, [`${log} has an entry that cannot be parsed`, 'audit sees']);
});

test("a process in a pod's cgroup that no bundle describes shows an unknown layout", async ({ folder }) => {
  const root = await folder();
  const cgroup = join(root, `kubepods/pod${'a'.repeat(32)}/other-${'b'.repeat(64)}.scope`);
  mkdirSync(cgroup, { recursive: true });
  assert.equal(
    unknownContainer(root, containerd, () => false),
    undefined,
  );
  writeFileSync(join(cgroup, 'cgroup.procs'), String(process.pid));
  assert.equal(
    unknownContainer(root, containerd, () => true),
    undefined,
  );
  assert.match(unknownContainer(root, containerd, () => false) ?? '', /^container b{13} runs/);
});

test('an API server that was given no audit log is told, and one that is down is not', () => {
  assert.match(missingAuditLog(process.pid) ?? '', /keeps no audit log/);
  assert.equal(missingAuditLog(undefined), undefined);
});

test.run();
