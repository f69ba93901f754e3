// The one place that chooses where clusters come from.
import { resolve } from 'node:path';
import { availableReleases, DEFAULT_RELEASE, resolveRelease } from '../live/cluster/kind/host/releases.ts';
import { checkRequest, type ClusterChoices } from '../live/cluster/kind/request.ts';
import { UsageError } from '../errors.ts';
import { readDriverFile } from '../input/driver-file.ts';
import { readUserConfig } from '../input/kind-config.ts';
import { kindProvider } from '../live/cluster/kind/start.ts';
import type { ClusterProvider } from '../live/cluster/types.ts';
import type { ClusterFlags } from './flags.ts';

/** A cluster's description, which can be saved. */
export interface Target {
  choices: ClusterChoices;
  /** The flags that would give this cluster again. */
  flags: string[];
}

export const providerOf = (target: Target): ClusterProvider => {
  const { driver } = target.choices;
  return { ...kindProvider(target), driver: driver && (() => driver) };
};

/** Of a stock release, typed in any way. One that cannot be had stays as it is, and its provider says so. */
export function stockProvider(typed: string): ClusterProvider & { kubernetes: string } {
  const wanted = typed.replace(/^v/, '');
  const kubernetes = availableReleases().find((each) => `${each}.`.startsWith(`${wanted}.`)) ?? wanted;
  return { ...providerOf({ choices: { kubernetes }, flags: ['--k8s', kubernetes] }), kubernetes };
}

/** The clusters that the flags ask for, checked before anything starts. */
export function targetsOf(flags: ClusterFlags, usual: Pick<ClusterChoices, 'services'> = {}): Target[] {
  const { k8s, image, runtime, binaries, featureGates, loadImage = [], allowEgress, kindConfig } = flags;
  const releases =
    k8s === undefined ? [(image ?? binaries) === undefined ? DEFAULT_RELEASE : undefined] : releasesIn(k8s);
  const given = {
    '--image': image,
    '--runtime': runtime,
    '--binaries': binaries,
    '--feature-gates': featureGates,
    '--kind-config': kindConfig,
    '--driver': flags.driver,
  };
  const others = [
    ...Object.entries(given).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value])),
    ...loadImage.flatMap((name) => ['--load-image', name]),
    ...(allowEgress ? ['--allow-egress'] : []),
    ...(flags.services === undefined ? [] : [flags.services ? '--services' : '--no-services']),
  ];
  const userConfig = kindConfig === undefined ? undefined : readUserConfig(kindConfig);
  const driver = flags.driver === undefined ? undefined : readDriverFile(flags.driver);
  return releases.map((kubernetes) => {
    const choices = {
      kubernetes,
      image,
      runtime,
      binaries: binaries && resolve(binaries),
      featureGates: featureGates === undefined ? undefined : parseGates(featureGates),
      loadImages: loadImage,
      allowEgress,
      requiresServices: flags.services,
      services: flags.services ?? (driver ? true : usual.services),
      kindConfig: kindConfig && resolve(kindConfig),
      userConfig,
      driver,
      driverFile: flags.driver && resolve(flags.driver),
    };
    checkRequest({ ...choices, workers: flags.workers ?? 1 });
    return { choices, flags: [...(kubernetes ? ['--k8s', kubernetes] : []), ...others] };
  });
}

export const releasesIn = (list: string): string[] => [
  ...new Set(list.split(',').map((typed) => resolveRelease(typed))),
];

function parseGates(list: string): Record<string, boolean> {
  const gates: Record<string, boolean> = {};
  for (const entry of list.split(',').filter((each) => each.trim() !== '')) {
    const [, name, value] = /^\s*(\w+)\s*=\s*(true|false)\s*$/i.exec(entry) ?? [];
    if (!name) throw new UsageError(`--feature-gates: expected Name=true or Name=false, got "${entry.trim()}"`);
    const enabled = value!.toLowerCase() === 'true';
    if (gates[name] === !enabled) throw new UsageError(`--feature-gates: ${name} is given as both true and false`);
    gates[name] = enabled;
  }
  return gates;
}
