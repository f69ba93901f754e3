import { spawnSync } from 'node:child_process';
import { readFile, realpath } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import type { CniRule } from '../../protocol.ts';
import { filesBeside } from './layout.ts';

/** The CNI specification leaves the codes from 100 to plugins. */
const FAULT_CODE = 100;

/** Acts as the CNI plugin whose path is the last argument, where the kernel puts it. Sets the exit code. */
export async function runCniPlugin(): Promise<void> {
  const files = filesBeside(await realpath(process.argv.at(-1) ?? ''));
  const config = await buffer(process.stdin);
  const rule = (await readRules(files.rules)).find(catches);
  if (rule?.command === 'DEL') return fail(rule, config);
  const { status, stdout, error } = spawnSync(files.real, { input: config, stdio: ['pipe', 'pipe', 'inherit'] });
  // A plugin need not read its input, so an error counts only if it did not run.
  if (error && status === null) throw error;
  if (rule && status === 0) return fail(rule, config);
  await print(stdout);
  process.exitCode = status ?? 1;
}

async function readRules(path: string): Promise<CniRule[]> {
  try {
    return JSON.parse(await readFile(path, 'utf8')) as CniRule[];
  } catch (error) {
    // Disarmed since this process began.
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw error;
  }
}

function catches({ command, pod }: CniRule): boolean {
  const args = (process.env.CNI_ARGS ?? '').split(';');
  return (
    command === process.env.CNI_COMMAND &&
    args.includes(`K8S_POD_NAMESPACE=${pod.namespace}`) &&
    args.includes(`K8S_POD_NAME=${pod.name}`)
  );
}

async function fail({ id }: CniRule, config: Buffer): Promise<void> {
  const { cniVersion } = JSON.parse(config.toString()) as { cniVersion?: string };
  await print(JSON.stringify({ cniVersion, code: FAULT_CODE, msg: `kube-teardown fault ${id}` }));
  process.exitCode = 1;
}

const print = (output: string | Buffer) => new Promise((resolve) => process.stdout.write(output, resolve));
