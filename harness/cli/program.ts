// The commands and their flags. Each body is imported when it runs, which keeps --help and `list` quick.
import { Command } from 'commander';
import { toolVersion } from '../package.ts';
import {
  withClusterFlags,
  withJudgingFlags,
  withRepeatFlags,
  withRunFlags,
  type JudgingFlags,
  type ReportFlags,
  type RunFlags,
} from './flags.ts';
import { withSoakFlags, type SoakFlags } from './soak-flags.ts';
import { withSweepFlags, type SweepFlags } from './sweep-flags.ts';

export function program(exitWith: (code: number) => void): Command {
  const root = new Command('kube-teardown')
    .description(
      'Checks that Kubernetes finishes tearing pods down, and keeps their volumes safe, while things go wrong.',
    )
    .version(toolVersion)
    .exitOverride()
    .showSuggestionAfterError();

  withRunFlags(root.command('run'))
    .description('run scenarios on a real cluster and judge them')
    .argument('[pattern...]', 'ids, prefixes of ids, or scenario files (default: all but the slow ones)')
    .option('--slow', 'add the scenarios tagged slow')
    .action(async (patterns: string[], flags: RunFlags) =>
      exitWith(await (await import('./run.ts')).run(patterns, flags)),
    );

  root
    .command('list')
    .description('list the scenarios')
    .option('--json', 'as an array of { id, title, tags, references }')
    .action(async (flags: { json?: boolean }) => exitWith(await (await import('./list.ts')).list(flags)));

  withRepeatFlags(withJudgingFlags(root.command('track-record'), { strict: false }))
    .description('show each known bug on a release that has it, and its absence on one that does not')
    .argument('[pattern...]', 'ids or prefixes of scenarios (default: all that prove a known issue)')
    .option('--k8s <versions>', 'only these of the red and green releases, separated by commas')
    .action(async (patterns: string[], flags: RunFlags) =>
      exitWith(await (await import('./track-record.ts')).trackRecord(patterns, flags)),
    );

  withClusterFlags(withJudgingFlags(root.command('watch')))
    .description('judge whatever your own command does to a cluster')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'a program and its arguments; it is given KUBECONFIG')
    .action(async (command: string[], flags: RunFlags) =>
      exitWith(await (await import('./watch.ts')).watch(command, flags)),
    );

  withSoakFlags(root.command('soak'))
    .description('churn namespaces under seeded faults for hours or days, judging as it goes')
    .action(async (flags: SoakFlags) => exitWith(await (await import('./soak.ts')).soak(flags)));

  withSweepFlags(root.command('sweep'))
    .description('hold each call of set-up and teardown in turn, and inject each fault there')
    .argument('[pattern...]', "workloads, or beginnings of cells' ids (default: the whole grid)")
    .action(async (patterns: string[], flags: SweepFlags) =>
      exitWith(await (await import('./sweep.ts')).sweep(patterns, flags)),
    );

  withJudgingFlags(root.command('check'), { out: 'write the reports to this folder (default: write nothing)' })
    .description('judge a saved history again; needs no container engine')
    .argument('<dir>', "a run's output folder")
    .action(async (folder: string, flags: JudgingFlags) =>
      exitWith(await (await import('./check.ts')).check(folder, flags)),
    );

  root
    .command('report')
    .description('render saved results, merging shards and versions')
    .argument('<dir...>', "runs' output folders")
    .option('--out <dir>', 'where to write the merged reports (default: a new folder under results/)')
    .option('--strict', 'exit 1 for known and by-design violations too')
    .option('--github', 'also print annotations and write the job summary')
    .action(async (folders: string[], flags: ReportFlags) =>
      exitWith(await (await import('./report.ts')).report(folders, flags)),
    );

  root
    .command('doctor')
    .description('name what this host lacks, and the remedy')
    .action(async () => exitWith(await (await import('./doctor.ts')).doctor()));

  root
    .command('clean')
    .description('remove the clusters and loop devices that were kept, or left by a killed run')
    .action(async () => exitWith(await (await import('./clean.ts')).clean()));

  return root;
}
