import { knownIssuesFor } from '../input/known-issues.ts';
import type { Result } from '../judging/judge/results.ts';
import { anythingRan, fails } from '../judging/report/exit-code.ts';
import { createProgress } from '../judging/report/progress.ts';
import { formatProof, formatResult } from '../judging/report/terminal.ts';
import { runRelease } from '../live/modes/run/run-release.ts';
import { checkScenario, type Scenario } from '../live/scenario/scenario.ts';
import { exit } from '../live/session/process-guard.ts';
import { inSession } from '../live/session/session.ts';
import { providerOf, targetsOf } from './targets.ts';

/** uvu takes no flags of ours, so the release comes from KUBE_TEARDOWN_K8S and the folder from KUBE_TEARDOWN_OUT. */
export async function runForUvu(scenarios: Scenario[]): Promise<Result[]> {
  const [target, another] = targetsOf({ k8s: process.env.KUBE_TEARDOWN_K8S || undefined });
  if (another) throw new Error(`KUBE_TEARDOWN_K8S takes one release, and is "${process.env.KUBE_TEARDOWN_K8S}"`);
  const selected = scenarios.map(checkScenario).map((scenario) => ({ scenario, pattern: scenario.id }));
  const progress = createProgress(process.stderr);
  const { out, results, interruptedWith } = await inSession(
    { out: process.env.KUBE_TEARDOWN_OUT, progress, knownIssues: await knownIssuesFor({}) },
    (session) => runRelease(session, providerOf(target!), selected),
  );
  for (const line of formatProof(results.results)) progress.note(line);
  progress.note(`Results are in ${out}`);
  if (interruptedWith !== undefined) exit(interruptedWith);
  return results.results;
}

/** What belongs to no scenario fails them all, as uvu has no test of its own for it. */
export function assertAcceptable(results: Result[], id: string): void {
  const own = results.filter(({ scenario }) => scenario === id);
  if (own.length === 0) throw new Error(`${id} did not run`);
  if (!anythingRan(results)) throw new Error(`Nothing ran: ${own[0]!.reason}`);
  const failing = [...own, ...results.filter(({ scenario }) => scenario === 'cluster')].filter(
    ({ verdict }) => verdict === 'inconclusive' || fails(verdict, false),
  );
  if (failing.length > 0) throw new Error(failing.map((result) => formatResult(result)).join('\n'));
}
