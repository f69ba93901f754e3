import { mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { AGENT_STATE } from './paths.ts';

/** On a tmpfs, and apart from the sockets' folder, which systemd may empty when the agent stops. */
const BOOT_STATE = '/run/kube-teardown-state';

/** A small value that outlives the agent's process. */
export interface State<Value> {
  load(): Value | undefined;
  save(value: Value): void;
}

export const stateUntilReboot = <Value>(name: string) => stateIn<Value>(join(BOOT_STATE, `${name}.json`));
export const lastingState = <Value>(name: string) => stateIn<Value>(join(AGENT_STATE, `${name}.json`));

export function stateIn<Value>(path: string): State<Value> {
  let saved: string | undefined;
  return {
    load() {
      try {
        return JSON.parse(readFileSync(path, 'utf8')) as Value;
      } catch {
        return undefined;
      }
    },
    save(value) {
      const text = JSON.stringify(value);
      if (text === saved) return;
      if (saved === undefined) mkdirSync(dirname(path), { recursive: true });
      writeFileSync(`${path}.new`, text);
      renameSync(`${path}.new`, path);
      saved = text;
    },
  };
}
