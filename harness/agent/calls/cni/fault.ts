// While a rule is armed, a wrapper stands in the plugin's place. Otherwise the plugin is its own file, untouched.
import { existsSync, linkSync, mkdirSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import type { CniRule } from '../../protocol.ts';
import { filesBeside } from './layout.ts';

export class CniFault {
  readonly #rules = new Map<string, CniRule>();
  readonly #candidates: string[];
  readonly #wrapper: string;

  /** `command` runs `runCniPlugin`. Undoes whatever an earlier agent left armed. */
  constructor(candidates: string[], command: string[]) {
    this.#candidates = candidates;
    // No shell: it would open the script again by name, and by then the real plugin may be back.
    this.#wrapper = `#!/usr/bin/env -S ${command.join(' ')}\n`;
    this.#apply();
  }

  arm(rule: CniRule): void {
    if (this.#plugins().length === 0) {
      throw new Error(`Cannot arm rule ${rule.id}: there is no CNI plugin at ${this.#candidates.join(' or ')}`);
    }
    this.#rules.set(rule.id, rule);
    this.#apply();
  }

  disarm(id?: string): void {
    const before = this.#rules.size;
    if (id === undefined) this.#rules.clear();
    else this.#rules.delete(id);
    if (this.#rules.size < before) this.#apply();
  }

  #plugins(): string[] {
    return [...new Set(this.#candidates.filter((path) => existsSync(path)).map((path) => realpathSync(path)))];
  }

  #apply(): void {
    for (const plugin of this.#plugins()) {
      if (this.#rules.size > 0) wrap(plugin, this.#wrapper, [...this.#rules.values()]);
      else unwrap(plugin);
    }
  }
}

function wrap(plugin: string, wrapper: string, rules: CniRule[]): void {
  const files = filesBeside(plugin);
  const replace = (path: string, text: string, mode: number) => {
    // A crash may have left it as a link to the real plugin, which must not be written through.
    rmSync(files.scratch, { force: true });
    writeFileSync(files.scratch, text, { mode });
    renameSync(files.scratch, path);
  };
  mkdirSync(files.folder, { recursive: true });
  if (!existsSync(files.real)) linkSync(plugin, files.real);
  replace(files.rules, JSON.stringify(rules), 0o644);
  replace(plugin, wrapper, 0o755);
}

/** The second link to the real plugin stays, for wrappers that are still running. */
function unwrap(plugin: string): void {
  const files = filesBeside(plugin);
  if (!existsSync(files.real)) return;
  rmSync(files.rules, { force: true });
  if (statSync(plugin).ino === statSync(files.real).ino) return;
  rmSync(files.scratch, { force: true });
  linkSync(files.real, files.scratch);
  renameSync(files.scratch, plugin);
}
