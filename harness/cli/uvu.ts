// Makes each scenario a uvu test when its file is loaded by uvu's own command. The first test to run submits them all to
// the scheduler, so they share one cluster, and each test then awaits its own result.
import { suite } from 'uvu';
import type { Result } from '../judging/judge/results.ts';
import { guardUvu } from './uvu-guard.ts';
import type { Scenario } from '../live/scenario/scenario.ts';

const IS_UNDER_UVU = /[\\/]uvu([\\/]bin\.js)?$/.test(process.argv[1] ?? '');
const registered: Scenario[] = [];
let running: Promise<Result[]> | undefined;

// On import, so that it comes before the first line of a scenario file.
const outcome = IS_UNDER_UVU ? guardUvu() : undefined;

export function registerIfUnderUvu(scenario: Scenario): void {
  if (!outcome) return;
  const tests = suite(scenario.id);
  if (scenario.tags.includes('slow') && !process.env.KUBE_TEARDOWN_SLOW) tests.skip(scenario.title);
  else {
    registered.push(scenario);
    outcome.unpassed += 1;
    tests(scenario.title, async () => {
      const { runForUvu, assertAcceptable } = await import('./uvu-run.ts');
      assertAcceptable(await (running ??= runForUvu(registered)), scenario.id);
      outcome.unpassed -= 1;
    });
  }
  tests.run();
}
