// Text from a cluster is data. These keep it from acting on a terminal, a CI log or an XML parser.

// Controls, lone surrogates, line separators, bidirectional overrides, and the two characters that XML forbids.
const ACTIVE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufffe\uffff]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': ' ' };

/** One line, with each character that would act and not print spelled out, as in `\x1b`. */
export const visible = (text: string): string => text.replace(ACTIVE, (found) => SHORT_ESCAPES[found] ?? spell(found));

/** As `visible`, and no workflow command: GitHub's runner obeys `::` after leading space, and `##[` anywhere. */
export const plainLine = (text: string): string =>
  visible(text)
    .replace(/^(\s*)::/, '$1\\::')
    .replaceAll('##[', '##\\[');

/** For text whose line breaks mean something, such as a failed command's output. */
export const plainLines = (text: string): string[] => text.trimEnd().split(/\r?\n/).map(plainLine);

/** The address, if it is safe to link to. */
export function webLink(text: string | undefined): string | undefined {
  return text !== undefined && /^https?:\/\//.test(text) && URL.canParse(text) ? new URL(text).href : undefined;
}

function spell(character: string) {
  const code = character.charCodeAt(0);
  return code < 0x100 ? `\\x${code.toString(16).padStart(2, '0')}` : `\\u${code.toString(16).padStart(4, '0')}`;
}
