import assert from 'node:assert/strict';
import { removeLeak } from '../../../../harness/live/modes/soak/repair.ts';
import { RUNTIME_LEAKS } from '../../../support/history-runtime-leaks.ts';
import { judged } from '../../../support/history-verdicts.ts';
import { History } from '../../../support/history.ts';
import { suite } from '../../../support/test.ts';

const test = suite("a soak's repairs");

async function commandsAfter({ act }: { act: (history: History) => void }) {
  const history = new History();
  act(history);
  const { subject } = judged(history).breaches[0]!;
  const commands: string[] = [];
  await removeLeak(subject, (node) => ({
    run: async ({ argv }) => (commands.push(`${node}: ${argv.join(' ')}`), { exitCode: 0, stdout: '', stderr: '' }),
  }));
  return { commands, id: subject.holding?.id };
}

test('a leaked shim is ended on its node, and no process is for another leak', async () => {
  const { commands, id } = await commandsAfter(RUNTIME_LEAKS['sandbox-exit-leaks-shim']);
  assert.deepEqual(commands, [`worker: pkill -KILL --full ${id}`]);
  assert.deepEqual((await commandsAfter(RUNTIME_LEAKS['failed-cni-undo-ignored'])).commands, []);
});

test("a pod's reported files are removed, but not its writable layer or another pod's files", async () => {
  const id = 'a'.repeat(64);
  const files = [`/var/log/containers/app_ns_main-${id}.log`, `/run/runc/${id}`];
  const layers = ['/snapshots/2/fs', `/overlay/${id}/diff`];
  const leaving = (paths: string[]) => ({
    act(h: History) {
      const [pod, other] = [h.running(), h.running({ name: 'other' })];
      pod.delete().finish();
      for (const path of paths) h.worker.report({ kind: 'holding', what: 'file', id: path, pod: pod.uid });
      h.wait(160).worker.report({ kind: 'holding', what: 'file', id: `/run/runc/${'b'.repeat(64)}`, pod: other.uid });
    },
  });
  const { commands } = await commandsAfter(leaving([...layers, ...files]));
  assert.deepEqual(commands, [`worker: rm -rf --one-file-system -- ${files.join(' ')}`]);
  assert.deepEqual((await commandsAfter(leaving(layers))).commands, []);
});

test.run();
