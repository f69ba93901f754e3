// How long `--help` and `list` take from the built package, beside a Node that does nothing. It needs no cluster.
import { HOST, MAIN, timedNode, type Timing } from './timed-node.ts';

const TRIES = 11;
const TARGET_MS = 300;
const COMMANDS = { 'node alone': ['--eval', ''], '--help': [MAIN, '--help'], list: [MAIN, 'list'] };

console.log(`${HOST}. The median of ${TRIES} tries (target: under ${TARGET_MS} ms).`);
for (const [title, argv] of Object.entries(COMMANDS)) {
  const tries: Timing[] = [];
  while (tries.length < TRIES) tries.push(await timedNode(argv));
  const median = (field: 'elapsedMs' | 'processorMs') =>
    Math.round(tries.map((each) => each[field]).sort((a, b) => a - b)[Math.floor(TRIES / 2)]!);
  console.log(
    `  ${title.padEnd(10)}  ${median('elapsedMs')} ms elapsed, ${median('processorMs')} ms of processor time`,
  );
}
