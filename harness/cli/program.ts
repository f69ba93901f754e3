// The commands and their flags. Each body is imported when it runs, which keeps --help and `list` quick.
import { Command, Option } from 'commander';
import { parseAddress } from '../input/address.ts';
import { parseDuration, parseOffset, parseSize } from '../input/duration.ts';
import { toolVersion } from '../package.ts';
import {
  MOST_WORKERS,
  wholeNumber,
  withClusterFlags,
  withExistingFlags,
  withJudgingFlags,
  withKubeconfigFlags,
  withRepeatFlags,
  withRunFlags,
  withShardFlag,
} from './flags.ts';

const MOST_NAMESPACES = 256;
/** More faults than this hardly fit into one pod's life. */
const MOST_DEPTH = 6;
const parseSeed = wholeNumber(Number.MAX_SAFE_INTEGER, 0);

export function program(exitWith: (code: number) => void): Command {
  /** A body takes the command's arguments and then its flags, and gives the exit code. */
  function running<Given extends unknown[]>(load: () => Promise<(...given: Given) => Promise<number>>) {
    return async (...given: Given) => exitWith(await (await load())(...given));
  }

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
    .action(running(async () => (await import('./run.ts')).run));

  root
    .command('list')
    .description('list the scenarios')
    .option('--json', 'as an array of { id, title, tags, references }')
    .action(running(async () => (await import('./list.ts')).list));

  withRepeatFlags(withJudgingFlags(root.command('track-record'), { strict: false }))
    .description('show each known bug on a release that has it, and its absence on one that does not')
    .argument('[pattern...]', 'ids or prefixes of scenarios (default: all that prove a known issue)')
    .option('--k8s <versions>', 'only these of the red and green releases, separated by commas')
    .action(running(async () => (await import('./track-record.ts')).trackRecord));

  withExistingFlags(withClusterFlags(withJudgingFlags(root.command('watch'))))
    .description('judge whatever your own command does to a cluster, or observe one that exists')
    .usage('[options] -- <command...>')
    .argument('[command...]', 'a program and its arguments; it is given KUBECONFIG. Optional with --kubeconfig')
    .action(running(async () => (await import('./watch.ts')).watch));

  root
    .command('agent-image')
    .description('write the image of the agent that watch --kubeconfig runs; needs no engine or registry')
    .requiredOption('--out <file>', 'the archive to write, as docker save would')
    .action(running(async () => (await import('./existing.ts')).agentImage));

  root
    .command('mark')
    .description('inside a watch: what follows belongs to the result watch/NAME')
    .argument('<name>', "such as a test's name")
    .action(running(async () => (await import('./inside-watch.ts')).mark));

  root
    .command('fault')
    .description('inside a watch: inject a fault, confirm it, and return once it is healed')
    .argument('<name>', 'such as restart-kubelet or partition')
    .argument('[node]', 'its name, or the end of that, such as worker2 (default: the first worker)')
    .option('--for <time>', 'how long a fault that lasts stands (default: 20s)', parseOffset)
    .action(running(async () => (await import('./inside-watch.ts')).fault));

  const soak = root
    .command('soak')
    .description('churn namespaces under seeded faults for hours or days, judging as it goes')
    .option('--duration <time>', 'how long to soak, such as 90m, 1h30m or 7d', parseDuration)
    .option('--seed <n>', 'the same seed gives the same plan (default: a random one)', parseSeed)
    .addOption(new Option('--faults <set>', 'which faults to inject (default: safe)').choices(['none', 'safe', 'all']))
    .option('--from <time>', 'begin this far into the plan, to replay a stretch of it', parseOffset)
    .option('--concurrency <n>', 'namespaces at once (default: adapts to the load)', wholeNumber(MOST_NAMESPACES))
    .option('--fail-fast', 'stop at the first violation that would fail the run')
    .option('--max-disk <size>', 'stop when history and evidence reach this size (default: 20G)', parseSize)
    .option('--metrics <host:port>', 'serve Prometheus metrics at this address, such as 127.0.0.1:9464', parseAddress)
    .option('--resume <dir>', 'carry on with the soak in this folder')
    .action(running(async () => (await import('./soak.ts')).soak));
  withClusterFlags(withJudgingFlags(soak));

  const sweep = root
    .command('sweep')
    .description('hold each call of set-up and teardown in turn, and inject each fault there')
    .argument('[pattern...]', "workloads, or beginnings of cells' or plans' ids (default: all)")
    .option(
      '--depth <n>',
      "search among plans with up to this many faults in one pod's life (default: 1, the grid)",
      wholeNumber(MOST_DEPTH),
    )
    .option(
      '--budget <time>',
      'start no cell that is likely to end later (default: no limit, or 1h with --depth)',
      parseDuration,
    )
    .option('--seed <n>', 'the same seed gives the same order of cells (default: a random one)', parseSeed)
    .option('--resume <dir>', 'run the cells of the sweep in this folder that have no verdict yet, or search on')
    .action(running(async () => (await import('./sweep.ts')).sweep));
  withClusterFlags(withJudgingFlags(withShardFlag(sweep)));

  root
    .command('shrink')
    .description('from a finding of a sweep or a soak to the smallest scenario that shows it')
    .argument('<dir>', 'its output folder')
    .argument('[finding]', 'such as uncertain-stage-forgotten (default: the gravest)')
    .requiredOption('--out <file>', 'the TypeScript file to write')
    .option('--workers <n>', 'how many workers to boot (default: 5)', wholeNumber(MOST_WORKERS))
    .action(running(async () => (await import('./shrink.ts')).shrink));

  withJudgingFlags(root.command('check'), { out: 'write the reports to this folder (default: write nothing)' })
    .description('judge a saved history again; needs no container engine')
    .argument('<dir>', "a run's output folder")
    .action(running(async () => (await import('./check.ts')).check));

  root
    .command('report')
    .description('render saved results, merging shards and versions')
    .argument('<dir...>', "runs' output folders")
    .option('--out <dir>', 'where to write the merged reports (default: a new folder under results/)')
    .option('--strict', 'exit 1 for known, waived and by-design violations too')
    .option('--github', 'also print annotations and write the job summary')
    .action(running(async () => (await import('./report.ts')).report));

  root
    .command('doctor')
    .description('name what this host lacks, and the remedy')
    .action(running(async () => (await import('./doctor.ts')).doctor));

  withKubeconfigFlags(root.command('clean'), "instead, remove killed watches' agents from this cluster")
    .description('remove the clusters and loop devices that were kept, or left by a killed run')
    .action(running(async () => (await import('./clean.ts')).clean));

  return root;
}
