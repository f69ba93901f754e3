import { builtInScenarios } from '../live/scenario/built-in.ts';

export async function list({ json }: { json?: boolean }): Promise<number> {
  const rows = (await builtInScenarios()).map(({ id, title, tags, references }) => ({ id, title, tags, references }));
  const width = Math.max(...rows.map(({ id }) => id.length));
  const lines = rows.map(
    ({ id, title, tags }) => `${id.padEnd(width)}  ${title}${tags.length > 0 ? ` [${tags.join(', ')}]` : ''}`,
  );
  console.log(json ? JSON.stringify(rows, undefined, 2) : lines.join('\n'));
  return 0;
}
