import { nodeKilled, nodeRemoved } from './losses.ts';
import { runCases } from './suite.ts';

await runCases('a node is lost', {
  'a worker is killed': nodeKilled('worker'),
  'a worker is removed': nodeRemoved('worker'),
  'the control plane is removed, with the files of the disks': nodeRemoved('control-plane'),
});
