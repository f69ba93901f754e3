import assert from 'node:assert/strict';
import { observeOomKills } from '../../../harness/agent/observers/oom-kills.ts';
import { shortId } from '../../../harness/history/short-id.ts';
import { suite } from '../../support/test.ts';

const test = suite("the kernel's OOM kills");
const [UID, ID] = ['01234567-0123-0123-0123-0123456789ab', 'f'.repeat(64)];
const NODE = `/libpod_parent/libpod-${'a'.repeat(64)}/kubelet.slice/kubelet-kubepods.slice`;
const POD = `${NODE}/kubelet-kubepods-pod${UID.replaceAll('-', '_')}.slice`;

function reported(full: string, isOwn = true) {
  const lines = [
    '6,1,10,-;memory: usage 32768kB, limit 32768kB, failcnt 1015\n',
    '6,2,11,-;memory+swap: usage 32768kB, limit 65536kB, failcnt 0\n',
    `6,3,12,-;oom-kill:constraint=CONSTRAINT_MEMCG,nodemask=(null),cpuset=x,mems_allowed=0,${full},task_memcg=${POD}/cri-containerd-${ID}.scope,task=dd,pid=7,uid=0\n`,
  ];
  const events: unknown[] = [];
  observeOomKills(
    (event) => events.push(event),
    () => isOwn,
    () => lines,
  )();
  return events;
}

test("a kill has its container, and the limit only if that is its pod's or its own", () => {
  const kill = { kind: 'oom', pod: UID, container: shortId(ID) };
  assert.deepEqual(reported(`oom_memcg=${POD}`), [{ ...kill, limitBytes: 32 * 2 ** 20 }]);
  for (const full of [`oom_memcg=${NODE}`, 'global_oom'])
    assert.deepEqual(reported(full), [{ ...kill, limitBytes: undefined }]);
});

test("another node's is left out", () => assert.deepEqual(reported(`oom_memcg=${POD}`, false), []));

test.run();
