// Errors can quote a pod's command, its environment or what it printed. Their extent cannot be told, so all that
// follows the words that introduce one is left out.
const INTRODUCTIONS = new RegExp(
  [
    /\bContainer\{|\b(Command|Args|Env):\s*[[&]|\bEnvVar\{/,
    /\b(output|execCommand|command|cmd|args|envs?|stdout|stderr)(:\\*["[]|=)/,
    // JSON, however often it has been quoted.
    /"([Oo]utput|execCommand|[Cc]ommand|[Cc]md|[Aa]rgs|[Ee]nvs?|[Ee]ntrypoint|stdout|stderr)\\*"\s*:/,
    /probe (failed|errored|warning)(?!")|[Ll]ifecycle hook|[Hh]ook failed|\bcommand \\*['"[]/,
    /\bExecSync|\bexec: |\bexec failed|failed to exec|start(ing)? container process/,
    /environment variable|\bsetenv\b/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

export function withoutPodText(text: string): string {
  const found = INTRODUCTIONS.exec(text);
  return found ? `${text.slice(0, found.index + found[0].length)} [left out]` : text;
}
