import { visible } from './plain-text.ts';

const ENTITIES: Record<string, string> = { '&': '&amp;', '<': '&lt;', '>': '&gt;', '"': '&quot;', "'": '&#39;' };

/** Text that is already HTML. */
export class Markup {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

type Content = Markup | string | number | false | undefined | Content[];

/**
 * A template in which every string is escaped, so that leaving one unescaped takes an explicit `new Markup`.
 * The template's own line breaks and indentation are dropped.
 */
export function markup(parts: TemplateStringsArray, ...values: Content[]): Markup {
  return new Markup(parts.map((part, index) => part.replace(/\n\s*/g, '') + render(values[index])).join(''));
}

export const escape = (text: string): string => visible(text).replace(/[&<>"']/g, (found) => ENTITIES[found]!);

function render(content: Content): string {
  if (content === false || content === undefined) return '';
  if (Array.isArray(content)) return content.map(render).join('');
  return content instanceof Markup ? content.text : escape(String(content));
}
