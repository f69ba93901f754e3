// The flags that several commands share.
import { Command, InvalidArgumentError, Option } from 'commander';
import { parseDuration } from '../input/duration.ts';

export interface JudgingFlags {
  out?: string;
  strict?: boolean;
  knownIssues?: string[];
}

export interface ClusterFlags {
  k8s?: string;
  image?: string;
  runtime?: 'containerd-1' | 'containerd-2';
  binaries?: string;
  featureGates?: string;
  loadImage?: string[];
  allowEgress?: boolean;
  services?: boolean;
  kindConfig?: string;
  driver?: string;
  workers?: number;
  keep?: boolean;
}

export interface KubeconfigFlags {
  kubeconfig?: string;
  context?: string;
}

export interface ExistingFlags extends KubeconfigFlags {
  agentImage?: string;
  agentNamespace?: string;
  nodeSelector?: string;
  namespace?: string[];
  duration?: number;
}

export interface Shard {
  index: number;
  count: number;
}

export interface RunFlags extends JudgingFlags, ClusterFlags {
  repeat?: number;
  shard?: Shard;
  slow?: boolean;
  jobs?: number;
}

export const MOST_WORKERS = 32;
const MOST_REPEATS = 1000;
const MOST_JOBS = 1000;

export function withJudgingFlags(
  command: Command,
  { strict = true, out = 'where to write results and history (default: a new folder under results/)' } = {},
): Command {
  command.option('--out <dir>', out);
  if (strict) command.option('--strict', 'exit 1 for known, waived and by-design violations too');
  return command.option(
    '--known-issues <file>',
    'add your own issues and waivers (YAML, JSON or a module); may be repeated',
    collect,
  );
}

export const withClusterFlags = (command: Command): Command =>
  command
    .option('--k8s <versions>', 'Kubernetes releases, separated by commas (default: 1.34.3)')
    .option('--image <image>', 'a node image to use in place of a release')
    .addOption(
      new Option(
        '--runtime <runtime>',
        'for nodes built from packages (default: containerd-2 from Kubernetes 1.30)',
      ).choices(['containerd-1', 'containerd-2']),
    )
    .option('--binaries <dir>', 'a folder with your own kubelet, runtime or other programs')
    .option('--feature-gates <gates>', 'such as First=true,Second=false')
    .option('--load-image <image>', 'load an image from the engine into the nodes; may be repeated', collect)
    .option('--allow-egress', "let nodes reach beyond the cluster's own network")
    .option('--services', 'give the cluster Services, DNS, routes between nodes and a default StorageClass')
    .option('--no-services', 'leave those out (default: only with watch or --driver)')
    .option('--kind-config <file>', 'a kind configuration to merge with ours')
    .option('--driver <file>', 'install this CSI driver, and take volumes from it')
    .option('--workers <n>', 'how many workers to boot (default: what the work needs)', wholeNumber(MOST_WORKERS))
    .option('--keep', 'leave the cluster up, for the next run to reuse');

export const withKubeconfigFlags = (command: Command, purpose: string): Command =>
  command
    .option('--kubeconfig <file>', purpose)
    .option('--context <name>', "one of that file's contexts (default: its current one)");

export function withExistingFlags(command: Command): Command {
  const conflicting = withClusterFlags(new Command()).options.map((option) => option.attributeName());
  withKubeconfigFlags(command, 'observe the cluster that this file names, and make none')
    .option('--agent-image <image>', 'what agent-image wrote, by the name under which its nodes can get it')
    .option('--agent-namespace <name>', 'run the agents in this namespace (default: a new one)')
    .option('--node-selector <labels>', 'run agents only on these nodes, as in pool=a,zone!=b')
    .option('--namespace <name>', 'judge only this namespace; may be repeated', collect)
    .option(
      '--duration <time>',
      'end the watch after this long (default: with the command, or else 1h)',
      parseDuration,
    );
  command.options.find(({ long }) => long === '--kubeconfig')!.conflicts(conflicting);
  return command;
}

export const withRepeatFlags = (command: Command): Command =>
  withShardFlag(command.option('--repeat <n>', 'run each scenario this many times', wholeNumber(MOST_REPEATS)));

export const withShardFlag = (command: Command): Command =>
  command.option('--shard <i/n>', 'do only the i-th of n parts of the work, counting from 1', parseShard);

export const withRunFlags = (command: Command): Command =>
  withRepeatFlags(withClusterFlags(withJudgingFlags(command))).option(
    '--jobs <n>',
    'run at most this many scenarios at once (default: as many as fit)',
    wholeNumber(MOST_JOBS),
  );

export const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export const wholeNumber =
  (most: number, least = 1) =>
  (text: string): number => {
    if (/^\d+$/.test(text.trim()) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Expected a whole number from ${least} to ${most}.`);
  };

function parseShard(text: string): Shard {
  const [index = 0, count = 0] = /^\s*(\d+)\/(\d+)\s*$/.exec(text)?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError('Expected a part and a count, such as 2/4.');
  return { index, count };
}

export const inShard = <Item>(items: Item[], shard: Shard | undefined): Item[] =>
  items.filter((_, position) => !shard || position % shard.count === shard.index - 1);
