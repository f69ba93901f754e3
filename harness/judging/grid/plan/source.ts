// A plan in words, and as a scenario file.
import { ENDINGS } from './endings.ts';
import { PLAN_FAULTS } from './faults.ts';
import type { Plan } from './plan.ts';
import { RUNNING, type Point } from './points.ts';
import { needsOf, scriptOf } from './script.ts';
import { Name, namesIn, type Statement } from './statement.ts';

const CONTEXT = ['namespace', 'volumes', 'pods', 'nodes', 'faults'];

export function titleOf({ faults, ending }: Plan): string {
  const moves = [
    ...faults.map(({ at, action }) => ({ at, text: PLAN_FAULTS[action].summary })),
    { at: ending.at, text: `the pod ${ENDINGS[ending.action].summary}` },
  ];
  const inOrder = [
    ...moves.filter(({ at }) => at.phase !== 'teardown'),
    ...moves.filter(({ at }) => at.phase === 'teardown'),
  ];
  const title = [...new Set(inOrder.map(({ at }) => at))]
    .map((point) => `${labelOf(point)}, ${inOrder.flatMap(({ at, text }) => (at === point ? text : [])).join(' and ')}`)
    .join('; ');
  return title[0]!.toUpperCase() + title.slice(1);
}

const labelOf = (point: Point): string =>
  point === RUNNING
    ? 'once running'
    : `${point.when} ${point.phase === 'recovery' ? "the new kubelet's " : point.second ? 'the second ' : ''}${point.method}`;

/** It imports only a type, so that it runs from any folder. The comment must be one line. */
export function sourceOf(plan: Plan, { id, comment }: { id: string; comment?: string }): string {
  const script = scriptOf(plan);
  const used = new Set(script.flatMap(namesIn));
  const needs = needsOf(plan);
  const workers = `workers: [${needs.workers === 2 ? 'node, other' : 'node'}]`;
  const fields = {
    id,
    title: titleOf(plan),
    ...needs,
    disturbs: needs.disturbs === needs.workers ? undefined : needs.disturbs,
  };
  const line = ({ call, args, as }: Statement) =>
    `    ${as && used.has(as) ? `const ${as} = ` : ''}await ${call}(${args.map(literal).join(', ')});`;
  return [
    ...(comment ? [`// ${comment}`] : []),
    "import type { ScenarioDefinition } from 'kube-teardown';",
    '',
    'export default {',
    ...entriesOf(fields).map((entry) => `  ${entry},`),
    `  async run({ ${[workers, ...CONTEXT.filter((name) => used.has(name))].join(', ')} }) {`,
    ...script.map(line),
    '  },',
    `} satisfies ScenarioDefinition<${needs.workers}>;`,
    '',
  ].join('\n');
}

function literal(value: unknown): string {
  if (value instanceof Name) return value.path;
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`;
  if (typeof value === 'object' && value !== null) return `{ ${entriesOf(value).join(', ')} }`;
  const json = JSON.stringify(value);
  return typeof value === 'string' && !value.includes("'") ? `'${json.slice(1, -1)}'` : json;
}

const entriesOf = (object: object): string[] =>
  Object.entries(object).flatMap(([key, value]: [string, unknown]) => {
    if (value === undefined) return [];
    return value instanceof Name && value.path === key
      ? key
      : `${/^\w+$/.test(key) ? key : literal(key)}: ${literal(value)}`;
  });
