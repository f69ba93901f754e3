// Rewrites the docs' reference tables from the code. Each lies between `<!-- generated: NAME -->` and `<!-- end -->`.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { format, resolveConfig } from 'prettier';
import { program } from '../harness/cli/program.ts';
import { SUSPENSIONS } from '../harness/judging/invariants/suspensions.ts';
import { UNREPORTED, type KnownIssue } from '../harness/judging/judge/known-issue.ts';
import { SECOND } from '../harness/judging/kubernetes/timers.ts';
import { markdownTable, upstreamLink } from '../harness/judging/report/markdown.ts';
import { availableReleases } from '../harness/live/cluster/kind/host/releases.ts';
import { builtInScenarios } from '../harness/live/scenario/built-in.ts';
import { nameOf } from '../harness/live/scenario/faults/by-name.ts';
import { FAULTS, FOR_SCRIPTS } from '../harness/live/scenario/faults/table.ts';
import { isSlow } from '../harness/live/scenario/scenario.ts';
import { packageRoot } from '../harness/package.ts';
import { KNOWN_ISSUES } from '../suites/known-issues.ts';

const GENERATED = /(<!-- generated: (\S+) -->)[^]*?(<!-- end -->)/g;

const { commands } = program(() => {});
const scenarios = await builtInScenarios();

/** The first row of each is its heading. */
const TABLES: Record<string, string[][]> = {
  commands: [
    ['Command', 'Does'],
    ...commands.map((each) => [code(`${each.name()} ${each.usage().replace('[options]', '')}`), each.description()]),
  ],
  flags: [['Flag', 'Meaning', 'Commands'], ...flagRows()],
  scenarios: [
    ['Scenario', 'Checks that'],
    ...scenarios.map((each) => [`${code(each.id)}${isSlow(each) ? ' (slow)' : ''}`, each.title]),
  ],
  faults: [
    ['Fault', 'Reach', 'Lasts', 'Does'],
    ...Object.entries(FAULTS).map(([key, { parameters, alsoCalled = [], reach, lasts, summary }]) => [
      [key in FOR_SCRIPTS ? `${key}(${parameters.join(', ')})` : nameOf(key), ...alsoCalled].map(code).join(', '),
      reach,
      lasts ? 'yes' : '',
      summary,
    ]),
  ],
  suspensions: [
    ['While', 'Suspends', 'Recovery'],
    ...Object.values(SUSPENSIONS).map(
      ({ reason, suspends, recovery, restart, doubles, breaksWatch, untilSignal, lapsesAfter }) => [
        reason,
        waitsOf(suspends),
        [
          `${recovery / SECOND} s`,
          doubles && 'doubling',
          restart && `after ${restart / SECOND} s for an election`,
          breaksWatch && 'watch',
          untilSignal && 'until the signal',
          lapsesAfter && `lapses after ${lapsesAfter / SECOND} s`,
        ]
          .filter(Boolean)
          .join(', '),
      ],
    ),
  ],
  'known-issues': [['Mechanism', 'Upstream', 'Affects', 'Red, green'], ...KNOWN_ISSUES.map(issueRow)],
  releases: [
    ['Nodes', 'Releases'],
    ['Built', availableReleases(true).join(', ')],
    ['Official', availableReleases(false).join(', ')],
  ],
};

if (process.argv[1] === import.meta.filename) {
  for (const page of await pages()) await writeFile(page, await withTables(await readFile(page, 'utf8')));
}

export async function pages(): Promise<string[]> {
  const docs = (await readdir(join(packageRoot, 'docs'))).filter((name) => name.endsWith('.md'));
  return ['README.md', 'CONTRIBUTING.md', ...docs.map((name) => `docs/${name}`)].map((name) => join(packageRoot, name));
}

export async function withTables(page: string): Promise<string> {
  const filled = page.replace(GENERATED, (_, start: string, name: string, end: string) => {
    const [heading, ...rows] = TABLES[name] ?? [];
    if (!heading) throw new Error(`There is no table "${name}". There are ${Object.keys(TABLES).join(', ')}.`);
    const escaped = rows.map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')));
    return [start, markdownTable(heading, escaped), end].join('\n\n');
  });
  return format(filled, { ...(await resolveConfig(import.meta.filename)), parser: 'markdown' });
}

/** A flag that means the same in several commands has one row. */
function flagRows(): string[][] {
  const users = new Map<string, string[]>();
  for (const command of commands) {
    for (const { flags, description, argChoices } of command.options) {
      const key = `${code(flags)}\n${description}${argChoices ? `; one of ${argChoices.join(', ')}` : ''}`;
      users.set(key, [...(users.get(key) ?? []), command.name()]);
    }
  }
  return [...users].map(([key, names]) => [...key.split('\n'), names.join(', ')]);
}

function waitsOf(suspends: string[]): string {
  const others = [...new Set(Object.values(SUSPENSIONS).flatMap((each) => each.suspends))].filter(
    (wait) => !suspends.includes(wait),
  );
  if (others.length >= suspends.length) return suspends.join(', ');
  return others.length === 0 ? 'all' : `all but ${others.join(', ')}`;
}

function issueRow({ mechanism, title, upstream, byDesign, affects, runtime, proofs = [] }: KnownIssue): string[] {
  const link = upstream === UNREPORTED ? 'unreported' : upstreamLink(upstream);
  return [
    `${code(mechanism)}: ${title}`,
    byDesign ? `${link}, by design` : link,
    runtime ? `${rangesOf(affects)}, on ${runtime.name} ${rangesOf(runtime.affects ?? [{}])}` : rangesOf(affects),
    proofs
      .map(({ scenario, red, green }) => `[${red}${green ? `, ${green}` : ''}](../suites/${scenario}.ts)`)
      .join('; '),
  ];
}

function rangesOf(ranges: KnownIssue['affects']): string {
  return ranges
    .map(({ from, before }) => [from && `≥${from}`, before && `<${before}`].join(' ').trim() || 'all')
    .join(', ');
}

function code(text: string): string {
  return `\`${text.replace(/ +/g, ' ').trim()}\``;
}
