// What the commands that can be resumed have in common.
import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { readDriverFile } from '../input/driver-file.ts';
import { readUserConfig } from '../input/kind-config.ts';
import { pipedAmong } from '../input/user-file.ts';
import type { ClusterProvider } from '../live/cluster/types.ts';
import { commonSettings, type CommonSettings } from '../live/session/resumable-folder.ts';
import type { ClusterFlags, JudgingFlags } from './flags.ts';
import { providerOf, targetsOf } from './targets.ts';

const RANDOM_SEEDS = 1_000_000;

/** The settings that a soak and a sweep both save. */
export function savedSettings(
  kind: string,
  flags: JudgingFlags & ClusterFlags & { seed?: number },
  usualWorkers: (provider: ClusterProvider) => number,
) {
  const { seed = randomInt(RANDOM_SEEDS), strict = false, keep = false } = flags;
  checkWorkers(kind, flags);
  const [target, another] = targetsOf(flags);
  if (!target || another) throw new UsageError(`A ${kind} runs on one release, and --k8s is "${flags.k8s}"`);
  const workers = flags.workers ?? usualWorkers(providerOf(target));
  const { userConfig: _, driver: _driver, ...choices } = target.choices;
  const files = {
    ...savedKnownIssues(flags),
    pipedKindConfig: pipedAmong([choices.kindConfig]),
    pipedDriverFile: pipedAmong([choices.driverFile]),
  };
  return { target: { ...target, choices }, workers, seed, strict, keep, ...files };
}

/** Of a soak or a sweep, which may still be running. */
export async function savedSettingsIn(folder: string): Promise<CommonSettings> {
  const file = ['sweep.json', 'soak.json'].map((name) => join(folder, name)).find((path) => existsSync(path));
  if (!file) throw new UsageError(`${folder} holds no sweep or soak: it has no sweep.json or soak.json`);
  try {
    return z.object({ settings: commonSettings }).parse(JSON.parse(await readFile(file, 'utf8'))).settings;
  } catch (error) {
    throw new UsageError(
      `Cannot read ${file}: ${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

/** The folder only names the files of the kind configuration and the driver. A cluster that is taken over does without them. */
export function savedProvider({ target, pipedKindConfig, pipedDriverFile }: CommonSettings): ClusterProvider {
  const { kindConfig, driverFile } = target.choices;
  const driver = driverFile === undefined ? undefined : () => readDriverFile(driverFile, pipedDriverFile);
  return {
    ...providerOf(target),
    driver,
    async start(options) {
      const userConfig = kindConfig === undefined ? undefined : readUserConfig(kindConfig, pipedKindConfig);
      return providerOf({ ...target, choices: { ...target.choices, userConfig, driver: driver?.() } }).start(options);
    },
  };
}

export function checkWorkers(kind: string, { workers = 2 }: ClusterFlags): void {
  if (workers < 2) throw new UsageError(`A ${kind} moves volumes between nodes, so --workers must be at least 2`);
}

/** The flags given with --resume, as changes to the saved settings. Only the `changeable` ones may be among them. */
export function changesOnResume<Flags extends JudgingFlags>(path: string, flags: Flags, changeable: string[]): Flags {
  const fixed = Object.keys(flags).filter((name) => !changeable.includes(name));
  if (fixed.length > 0)
    throw new UsageError(`--resume takes ${spelled(fixed)} from ${path}. It accepts only ${spelled(changeable)}.`);
  return { ...flags, ...savedKnownIssues(flags) };
}

function savedKnownIssues(flags: JudgingFlags) {
  const knownIssues = flags.knownIssues?.map((file) => resolve(file));
  return knownIssues && { knownIssues, pipedKnownIssues: pipedAmong(knownIssues) };
}

const spelled = (names: string[]): string =>
  names.map((name) => `--${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`).join(', ');
