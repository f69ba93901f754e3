import { UsageError } from '../../../../errors.ts';
import { atLeast, compareVersions, parseVersion } from '../../../../judging/kubernetes/version.ts';
import { buildsFromPackages, hasCgroupV2 } from './facts.ts';

export const DEFAULT_RELEASE = '1.34.3';

/** Those that conda-forge has both server and node packages for. */
const PACKAGED = `1.34.3 1.34.0 1.33.4 1.32.3 1.32.2 1.31.4 1.30.3 1.29.4 1.25.3 1.24.3 1.23.6 1.23.5 1.22.4 1.21.2
  1.21.0 1.20.3 1.20.1 1.18.8 1.18.4 1.18.2 1.17.5 1.17.2`.split(/\s+/);

/** The default image of a kind release each (pkg/apis/config/defaults/image.go), and kind 0.31's image of 1.34.3. */
const OFFICIAL_DIGESTS: Record<string, string> = {
  '1.36.1': '3489c7674813ba5d8b1a9977baea8a6e553784dab7b84759d1014dbd78f7ebd5',
  '1.35.0': '452d707d4862f52530247495d180205e029056831160e22870e37e3f6c1ac31f',
  '1.34.3': '08497ee19eace7b4b5348db5c6a1591d7752b164530a36f855cb0f2bdcbadd48',
  '1.34.0': '7416a61b42b1662ca6ca89f02028ac133a309a2a30ba309614e8ec94d976dc5a',
  '1.33.1': '050072256b9a903bd914c0b2866828150cb229cea0efe5892e2b644d5dd3b34f',
  '1.32.2': 'f226345927d7e348497136874b6d207e0b32cc52154ad8323129352923a3142f',
  '1.31.2': '18fbefc20a7113353c7b75b5c869d7145a6abd6269154825872dc59c1329912e',
  '1.30.0': '047357ac0cfea04663786a612ba1eaba9702bef25227a794b52890dd8bcd692e',
  '1.29.2': '51a1434a5397193442f0be2a297b488b6c919ce8a3931be0ce822606ea5ca245',
  '1.27.3': '3966ac761ae0136263ffdb6cfd4db23ef8a83cba8a463690e98317add2c9ba72',
  '1.26.3': '61b92f38dff6ccc29969e7aa154d34e38b89443af1a2c14e6cfbd2df6419c66f',
  '1.25.3': 'f52781bc0d7a19fb6c405c2af83abfeb311f130707a0e219175677e366cc45d1',
};

/** The releases that this host can get, newest first. */
export const availableReleases = (packaged = buildsFromPackages()): string[] =>
  packaged ? PACKAGED : Object.keys(OFFICIAL_DIGESTS);

/** Turns `v1.34.3` or `1.34` into a release that can be had. Needs no network. */
export function resolveRelease(typed: string, releases = availableReleases()): string {
  const wanted = typed.trim().replace(/^v/i, '');
  if (!/^1\.\d+(\.\d+)?$/.test(wanted)) {
    throw new UsageError(`Expected a Kubernetes version such as ${DEFAULT_RELEASE} or 1.34, got "${typed}"`);
  }
  const release = releases.find((candidate) => `${candidate}.`.startsWith(`${wanted}.`));
  if (release) return release;
  throw new UsageError(
    `Kubernetes ${wanted} cannot be had on this host. The nearest are ${nearestReleases(wanted, releases).join(', ')}. ` +
      'For any other, pass --image or --binaries.',
  );
}

export function previousMinor(release: string, releases = availableReleases()): string | undefined {
  return releases.find((candidate) => parseVersion(candidate).minor === parseVersion(release).minor - 1);
}

export function whyHostCannotRun(release: string, cgroupV2 = hasCgroupV2()): string | undefined {
  if (!cgroupV2 || atLeast(release, '1.19')) return undefined;
  return `Kubernetes ${release} needs cgroup v1, and this host has cgroup v2`;
}

/** The release that supplies what a user's own build of `version` lacks. A kubelet may be older than the rest, not newer. */
export function releaseAround(version: string, releases = availableReleases()): string {
  const { minor } = parseVersion(version);
  const notOlder = releases.filter((release) => parseVersion(release).minor >= minor);
  return nearestReleases(version, notOlder)[0] ?? releases[0] ?? DEFAULT_RELEASE;
}

export function officialImage(release: string): string {
  const digest = OFFICIAL_DIGESTS[resolveRelease(release, availableReleases(false))];
  return `docker.io/kindest/node@sha256:${digest}`;
}

function nearestReleases(version: string, releases: string[]) {
  const position = (text: string) => parseVersion(text).minor * 1000 + parseVersion(text).patch;
  const distance = (release: string) => Math.abs(position(release) - position(version));
  return releases.toSorted((a, b) => distance(a) - distance(b) || compareVersions(b, a)).slice(0, 3);
}
