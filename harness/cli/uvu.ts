// Makes each scenario a uvu test when its file is loaded by uvu's own command. The first test to run submits them all to
// the scheduler, so they share one cluster, and each test then awaits its own result.
import { suite } from 'uvu';
import type { Result } from '../judging/judge/results.ts';

interface Registered {
  id: string;
  title: string;
  tags: string[];
}

const UVU_COMMAND = /[\\/]uvu([\\/]bin\.js)?$/;
const registered: Registered[] = [];
let running: Promise<Result[]> | undefined;

export function registerIfUnderUvu(scenario: Registered): void {
  if (!UVU_COMMAND.test(process.argv[1] ?? '')) return;
  const tests = suite(scenario.id);
  if (scenario.tags.includes('slow') && !process.env.KUBE_TEARDOWN_SLOW) tests.skip(scenario.title);
  else {
    registered.push(scenario);
    tests(scenario.title, async () => {
      const { runForUvu, assertAcceptable } = await import('./uvu-run.ts');
      assertAcceptable(await (running ??= runForUvu(registered)), scenario.id);
    });
  }
  tests.run();
}
