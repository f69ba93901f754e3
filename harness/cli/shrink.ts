import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { UsageError } from '../errors.ts';
import { openHistory } from '../history/reader.ts';
import { knownIssuesFor } from '../input/known-issues.ts';
import { readResults } from '../input/read-results.ts';
import { sourceOf } from '../judging/grid/plan/source.ts';
import { writeAtomically } from '../judging/report/files.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import { counted } from '../judging/report/wording.ts';
import { chooseFinding, originsOf } from '../live/modes/shrink/findings.ts';
import { runShrink, type Shrinking } from '../live/modes/shrink/shrink.ts';
import { historyFolder } from '../live/observe/recorder.ts';
import { inSession } from '../live/session/session.ts';
import { checkWorkers, savedProvider, savedSettingsIn } from './resume.ts';

const WORKERS = { wanted: 5, needed: 2 };
const [WRITTEN, NOT_REPRODUCED] = [0, 3];

/** Changes nothing in the folder. Its own runs go to a new one under results/. */
export async function shrink(
  folder: string,
  id: string | undefined,
  flags: { out: string; workers?: number },
): Promise<number> {
  const { out: file } = flags;
  if (!/\.m?ts$/.test(file))
    throw new UsageError(`--out must name a TypeScript file, such as smallest.ts, and is "${file}"`);
  if (existsSync(file)) throw new UsageError(`${file} exists already. Choose another file with --out.`);
  if (!existsSync(dirname(file))) throw new UsageError(`There is no folder ${resolve(dirname(file))} for --out`);
  checkWorkers('plan', flags);
  const settings = await savedSettingsIn(folder);
  const finding = chooseFinding(folder, (await readResults(folder)).results, id);
  const origins = await originsOf(finding, await openHistory(historyFolder(folder)));
  const knownIssues = await knownIssuesFor(settings);
  const provider = savedProvider(settings);
  const name = plainLine(finding.id);
  console.log(`Shrinking ${name}`);

  let conclusion: { line: string; exitCode: number } | undefined;
  const conclude: Shrinking['conclude'] = async ({ smallest, originRuns }, kubernetes) => {
    if (!smallest) {
      const why =
        originRuns > 0
          ? `could not be reproduced in ${counted(originRuns, 'run')}`
          : 'had no run that could be counted';
      const line = `${name} ${why}, so nothing was written.`;
      return void (conclusion = { line, exitCode: NOT_REPRODUCED });
    }
    const comment = `It showed ${name} in ${smallest.hits} of ${counted(smallest.runs, 'run')} on ${plainLine(kubernetes)}.`;
    const slug =
      name
        .toLowerCase()
        .replace(/[^a-z0-9]+/g, '-')
        .replace(/^-/, '') || 'finding';
    await writeAtomically(dirname(file), basename(file), sourceOf(smallest.plan, { id: `shrunk/${slug}`, comment }));
    const again = ['kube-teardown run', file, ...provider.flags].join(' ');
    conclusion = { line: `Wrote ${file}. ${comment} Run it with: ${again}`, exitCode: WRITTEN };
  };
  const shrinking: Shrinking = {
    wanted: finding.sightings[0]!.violation,
    origins,
    workers: flags.workers ?? provider.workersThatFit(WORKERS, console.log),
    again: ['shrink', folder, finding.id, '--out', file, ...(flags.workers ? ['--workers', `${flags.workers}`] : [])],
    conclude,
  };
  const { out, results, interruptedWith } = await inSession({ knownIssues }, (session) =>
    runShrink(session, provider, shrinking),
  );
  const stopped = results.results.find(({ run }) => run === 'shrink')?.reason;
  console.log(`\n${conclusion?.line ?? `Stopped early, and wrote nothing: ${plainLine(stopped ?? 'it failed')}`}`);
  if (conclusion && stopped) console.log(`Stopped early, so a smaller plan may show it too: ${plainLine(stopped)}`);
  console.log(`Its runs are in ${out}`);
  return interruptedWith ?? conclusion?.exitCode ?? NOT_REPRODUCED;
}
