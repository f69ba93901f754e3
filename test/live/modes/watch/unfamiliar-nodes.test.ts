import assert from 'node:assert/strict';
import { noteUnfamiliarNodes } from '../../../../harness/live/modes/watch/unfamiliar-nodes.ts';
import { worldOf } from '../../../support/history-verdicts.ts';
import { History } from '../../../support/history.ts';
import { suite } from '../../../support/test.ts';

const test = suite('nodes that the agent cannot make out');

test('each is named, and the watch is refused if there is no other', () => {
  const history = new History();
  const notes: string[] = [];
  const look = () => noteUnfamiliarNodes(worldOf(history), (line) => notes.push(line));
  history.worker.crash('kubelet');
  look();
  assert.match(notes.join(), /^worker cannot be judged: no kubelet is a child of its PID 1\. [^,]*$/);
  for (const node of [history.controlPlane, history.worker2]) node.crash('containerd');
  assert.throws(look, /control-plane cannot be judged: no container runtime/);
});

test.run();
