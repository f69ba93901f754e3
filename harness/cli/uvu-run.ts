import { KNOWN_ISSUES } from '../../suites/known-issues.ts';
import { DEFAULT_RELEASE, resolveRelease } from '../live/cluster/kind/releases.ts';
import type { Result } from '../judging/judge/results.ts';
import { anythingRan, fails } from '../judging/report/exit-code.ts';
import { createProgress } from '../judging/report/progress.ts';
import { formatProof, formatResult } from '../judging/report/terminal.ts';
import { interruptions } from '../live/session/interruption.ts';
import { exit } from '../live/session/process-guard.ts';
import { runRelease } from '../live/modes/run/run-release.ts';
import { checkScenario } from '../live/scenario/scenario.ts';
import { inSession } from '../live/session/session.ts';

/** uvu takes no flags of ours, so the release comes from KUBE_TEARDOWN_K8S and the folder from KUBE_TEARDOWN_OUT. */
export async function runForUvu(scenarios: unknown[]): Promise<Result[]> {
  const kubernetes = resolveRelease(process.env.KUBE_TEARDOWN_K8S || DEFAULT_RELEASE);
  const attempts = scenarios.map(checkScenario).map((scenario) => ({ scenario, attempt: 1, pattern: scenario.id }));
  const interruption = interruptions();
  const progress = createProgress(process.stderr);
  const options = {
    out: process.env.KUBE_TEARDOWN_OUT,
    progress,
    signal: interruption.signal,
    keep: false,
    strict: false,
    knownIssues: KNOWN_ISSUES,
  };
  const { out, results } = await inSession(options, (session) =>
    runRelease(session, { choices: { kubernetes }, flags: ['--k8s', kubernetes] }, attempts),
  ).finally(interruption.release);
  for (const line of formatProof(results.results)) progress.note(line);
  progress.note(`Results are in ${out}`);
  if (interruption.signal.aborted) exit(interruption.exitCode());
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
