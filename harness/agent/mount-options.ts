/** CIFS also takes `username=NAME%PASSWORD`. */
const SENSITIVE = /(?:(?:pass|secret|key|token|cred)[^=,]*=|user(?:name)?=[^,%]*%)([^,]+)/gi;

/** The values of those that name a password or a key. One entry may hold several options, with commas between. */
export const secretsInMountOptions = (options: string[] = []): string[] =>
  [...options.join(',').matchAll(SENSITIVE)].map((match) => match[1]!);
