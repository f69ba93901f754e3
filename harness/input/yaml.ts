// The one reader of users' YAML, and so of their JSON. It remembers where each part was written.
import { type Document, isNode, isScalar, LineCounter, parseAllDocuments, parseDocument, visit } from 'yaml';
import { messageOf, UsageError } from '../errors.ts';
import { plainLine } from '../judging/report/plain-text.ts';

const QUOTED_CHARACTERS = 80;

/** What an unquoted word means. */
const SCALARS = {
  'YAML 1.2': {},
  /** As Kubernetes reads it: `yes` is true, and `0644` is octal. */
  'YAML 1.1': { version: '1.1' },
  /** Text, unless it is null. The field that it is read into decides the rest. */
  'as typed': { schema: 'failsafe', customTags: ['null' as const] },
} satisfies Record<string, Parameters<typeof parseAllDocuments>[1]>;

export interface Located {
  value: unknown;
  /** Such as `ours.yaml:12`, for that path or else the nearest part of it that exists. */
  placeOf(path: PropertyKey[]): string;
  /** A value as it was typed, where that is known. */
  sourceOf(path: PropertyKey[]): string | undefined;
}

export interface YamlDocument extends Located {
  text: string;
}

/** The documents that are not empty. `name` stands for the text in messages. */
export function parseYaml(name: string, typed: string, scalars: keyof typeof SCALARS = 'YAML 1.2'): YamlDocument[] {
  const lines = typed.split(/\r\n?|\n/);
  const text = lines.join('\n');
  const lineCounter = new LineCounter();
  const lineAt = (offset: number) => lineCounter.linePos(offset).line;
  const options = { ...SCALARS[scalars], lineCounter, prettyErrors: false, merge: true, logLevel: 'error' as const };
  const refuse = (offset: number, cause: string) => new UsageError(plainLine(`${name}:${lineAt(offset)}: ${cause}`));

  return [...parseAllDocuments(text, options)].flatMap((document) => {
    const [broken] = document.errors;
    if (broken) {
      const line = lines[lineAt(broken.pos[0]) - 1]?.slice(0, QUOTED_CHARACTERS);
      throw refuse(broken.pos[0], `not YAML or JSON: ${broken.message}, in "${line}"`);
    }
    const start = offsetOf(document, []);
    let value: unknown;
    try {
      value = document.toJS();
    } catch (error) {
      throw refuse(start, messageOf(error));
    }
    if (value === undefined || value === null) return [];
    return {
      value,
      text: text.slice(lineCounter.lineStarts[lineAt(start) - 1], document.range[1]),
      placeOf: (path) => `${name}:${lineAt(offsetOf(document, path))}`,
      sourceOf(path) {
        const node = document.getIn(path, true);
        return isScalar(node) ? node.source : undefined;
      },
    };
  });
}

/** One document, without the keys that have a null. Every other word stays as it was typed. */
export function withoutNulls(text: string): string {
  const document = parseDocument(text, SCALARS['as typed']);
  let hasNulls = false;
  visit(document, {
    Pair(_, { value }) {
      if (value !== null && !(isScalar(value) && value.value === null && !value.anchor)) return undefined;
      hasNulls = true;
      return visit.REMOVE;
    },
  });
  return hasNulls ? document.toString({ lineWidth: 0 }) : text;
}

function offsetOf(document: Document, path: PropertyKey[]): number {
  const node = path.length > 0 ? document.getIn(path, true) : document.contents;
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}
