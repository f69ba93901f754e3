// What action.yml runs. Its input comes in the environment and is split into words here, so no shell ever reads it.
import { existsSync } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { extname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execaNode } from 'execa';
import { split } from 'shlex';
import { messageOf, UsageError } from '../errors.ts';
import { NO_PROOF } from '../judging/report/exit-code.ts';
import { errorAnnotation } from '../judging/report/github.ts';
import { readResults } from '../input/read-results.ts';
import { appendToJobFile, publishToGitHub } from './github.ts';
import { flushAndExit, watchOutput } from './output.ts';

const MAIN = fileURLToPath(new URL(`main${extname(import.meta.url)}`, import.meta.url));

watchOutput();
try {
  await flushAndExit(await act(wordsOf(process.env.KUBE_TEARDOWN_ARGS ?? '')));
} catch (error) {
  console.log(errorAnnotation(messageOf(error)));
  await flushAndExit(error instanceof UsageError ? 2 : NO_PROOF);
}

async function act([command = 'run', ...words]: string[]): Promise<number> {
  const flags = words.slice(0, words.includes('--') ? words.indexOf('--') : undefined);
  if (flags.some((word) => /^--out(=|$)/.test(word)))
    throw new UsageError('args: the action chooses --out itself, and gives the folder as its output "out"');
  const out = await mkdtemp(join(process.env.RUNNER_TEMP ?? tmpdir(), 'kube-teardown-'));
  // Said first, so that a cancelled job still uploads what there is.
  await appendToJobFile('GITHUB_OUTPUT', `out=${out}\n`);

  const driver = process.env.KUBE_TEARDOWN_DRIVER ? ['--driver', process.env.KUBE_TEARDOWN_DRIVER] : [];
  const runtime = process.env.KUBE_TEARDOWN_RUNTIME ? ['--runtime', process.env.KUBE_TEARDOWN_RUNTIME] : [];
  const child = execaNode(MAIN, [command, '--out', out, ...driver, ...runtime, ...words], {
    stdio: 'inherit',
    ipc: false,
    reject: false,
  });
  // The runner signals only the process that it started. execa's own kill would follow a SIGTERM with a SIGKILL.
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => child.pid && process.kill(child.pid, 'SIGINT'));
  const { exitCode, signal = 'SIGKILL' } = await child;
  const code = exitCode ?? 128 + constants.signals[signal];

  if (!existsSync(join(out, 'results.json'))) {
    console.log(errorAnnotation(`It exited with code ${code} and wrote no results. The step's log says why.`));
    return code;
  }
  try {
    await publishToGitHub(out, await readResults(out), { strict: flags.includes('--strict') });
    return code;
  } catch (error) {
    console.log(errorAnnotation(messageOf(error)));
    return code || NO_PROOF;
  }
}

function wordsOf(text: string): string[] {
  try {
    return split(text);
  } catch (error) {
    throw new UsageError(`args: ${messageOf(error)}`);
  }
}
