export interface Version {
  minor: number;
  patch: number;
}

/** Reads what Kubernetes prints as its version, such as `v1.34.3` or `v1.36.0-alpha.1+abc`. `1.34` is read as 1.34.0. */
export function parseVersion(text: string): Version {
  const match = /^v?1\.(\d+)(?:\.(\d+))?(?:[-+].*)?$/.exec(text);
  if (!match) throw new Error(`Expected a Kubernetes version such as 1.34.3, got "${text}"`);
  return { minor: Number(match[1]), patch: Number(match[2] ?? 0) };
}

export function compareVersions(left: string, right: string): number {
  const [a, b] = [parseVersion(left), parseVersion(right)];
  return a.minor - b.minor || a.patch - b.patch;
}

export const atLeast = (version: string, minimum: string): boolean => compareVersions(version, minimum) >= 0;
