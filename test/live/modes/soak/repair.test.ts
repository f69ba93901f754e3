import assert from 'node:assert/strict';
import { endLeakedShim } from '../../../../harness/live/modes/soak/repair.ts';
import { RUNTIME_LEAKS } from '../../../support/history-runtime-leaks.ts';
import { judged } from '../../../support/history-verdicts.ts';
import { History } from '../../../support/history.ts';
import { suite } from '../../../support/test.ts';

const test = suite("a soak's repairs");

async function commandsAfter(leak: keyof typeof RUNTIME_LEAKS) {
  const history = new History();
  RUNTIME_LEAKS[leak].act(history);
  const { subject } = judged(history).breaches[0]!;
  const commands: string[] = [];
  await endLeakedShim(subject, (node) => ({
    run: async ({ argv }) => (commands.push(`${node}: ${argv.join(' ')}`), { exitCode: 0, stdout: '', stderr: '' }),
  }));
  return { commands, id: subject.holding?.id };
}

test('a leaked shim is ended on its node, and no process is for another leak', async () => {
  const { commands, id } = await commandsAfter('sandbox-exit-leaks-shim');
  assert.deepEqual(commands, [`worker: pkill -KILL --full ${id}`]);
  assert.deepEqual((await commandsAfter('failed-cni-undo-ignored')).commands, []);
});

test.run();
