import library, { type Builder, type TestCase } from 'junit-report-builder';
import type { Result, Results } from '../judge/results.ts';
import { anythingRan, fails } from './exit-code.ts';
import { visible } from './plain-text.ts';
import { formatResult } from './terminal.ts';
import { NOTHING_RAN } from './wording.ts';

// Its types declare a default export, but it assigns the builder to module.exports.
const junit = library as unknown as Builder;

/** A suite for each version. It has a failure or an error exactly when the exit code is not 0. */
export function junitXml({ results }: Results, { strict }: { strict: boolean }): string {
  const builder = junit.newBuilder();
  for (const version of new Set(results.map(({ kubernetes }) => kubernetes))) {
    const own = results.filter(({ kubernetes }) => kubernetes === version);
    const name = visible(`kube-teardown ${version}`).trim();
    const suite = builder.testSuite().name(name);
    suite.time(Number(own.reduce((sum, { seconds }) => sum + seconds, 0).toFixed(3)));
    for (const result of own) describe(suite.testCase().className(name), result, strict);
  }
  if (!anythingRan(results))
    builder.testSuite().name('kube-teardown').testCase().className('kube-teardown').name('run').error(NOTHING_RAN);
  return `${builder.build()}\n`;
}

function describe(test: TestCase, result: Result, strict: boolean) {
  const { scenario, attempt, verdict, seconds, reason } = result;
  // The text goes into CDATA, which this sequence would end.
  const text = formatResult(result, { colour: false }).replaceAll(']]>', ']]\\>');
  test.name(visible(attempt > 1 ? `${scenario} (attempt ${attempt})` : scenario)).time(seconds);
  if (fails(verdict, strict)) test.failure(visible(reason), verdict).stacktrace(text);
  else if (verdict === 'inconclusive') test.error(visible(reason), verdict, text);
  else if (verdict === 'skipped') test.skipped().standardOutput(text);
  else if (verdict !== 'passed') test.standardOutput(text);
}
