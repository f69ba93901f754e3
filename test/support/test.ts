// uvu has no timeouts, and exits 0 when a hook throws or a test throws a string. This wrapper needs no hooks.
import { appendFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { suite as uvuSuite } from 'uvu';

interface Context {
  /** Runs after the test, last first. A clean-up that throws fails the test. */
  defer: (cleanUp: () => unknown) => void;
  /** A new empty folder, removed after the test. */
  folder: () => Promise<string>;
  signal: AbortSignal;
}

type Body = (context: Context) => unknown;

// scripts/test.ts judges a file by this ledger. Processes that a test starts must not write to it.
const ledger = process.env.KUBE_TEARDOWN_TEST_LEDGER;
delete process.env.KUBE_TEARDOWN_TEST_LEDGER;
let registered = 0;

export function suite(name: string, { timeoutMs = 60_000 } = {}) {
  const tests = uvuSuite(name);
  const test = (title: string, body: Body) => {
    const record = register(`${name}: ${title}`);
    tests(title, async () => {
      try {
        await runGuarded(body, timeoutMs);
      } catch (error) {
        record('failed');
        throw error;
      }
      record('passed');
    });
  };
  /** The title gives the reason. */
  const skip = (title: string) => {
    register(`${name}: ${title}`)('skipped');
    if (!ledger) console.log(`skipped: ${title}`);
    tests.skip(title);
  };
  return Object.assign(test, { run: () => tests.run(), skip });
}

function register(title: string) {
  const id = ++registered;
  const record = (state: 'registered' | 'passed' | 'failed' | 'skipped') => {
    if (ledger) appendFileSync(ledger, `${JSON.stringify({ state, id, title })}\n`);
  };
  record('registered');
  return record;
}

async function runGuarded(body: Body, timeoutMs: number) {
  const cleanUps: (() => unknown)[] = [];
  const failures: unknown[] = [];
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(new Error(`Still running after ${timeoutMs} ms`)), timeoutMs);
  const timedOut = new Promise((_, reject) =>
    deadline.signal.addEventListener('abort', () => reject(deadline.signal.reason)),
  );
  const folder = async () => {
    const path = await mkdtemp(join(tmpdir(), 'kt-test-'));
    cleanUps.push(() => rm(path, { recursive: true, force: true }));
    return path;
  };
  try {
    await Promise.race([
      body({ defer: (cleanUp) => cleanUps.push(cleanUp), folder, signal: deadline.signal }),
      timedOut,
    ]);
  } catch (error) {
    failures.push(error);
  }
  clearTimeout(timer);
  for (const cleanUp of cleanUps.reverse()) {
    try {
      await cleanUp();
    } catch (error) {
      failures.push(error);
    }
  }
  if (failures.length > 0) throw failures[0] instanceof Error ? failures[0] : new Error(String(failures[0]));
}
