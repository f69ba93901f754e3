const SENSITIVE = /(?:pass|secret|key|token|cred)[^=,]*=([^,]+)/gi;

/** The values of those that name a password or a key. One entry may hold several options, with commas between. */
export const secretsInMountOptions = (options: string[] = []): string[] =>
  [...options.join(',').matchAll(SENSITIVE)].map((match) => match[1]!);
