/** A bad flag, value or input file. The command line prints the message alone and exits 2. */
export class UsageError extends Error {}

/** The host, the engine or the cluster failed, so nothing was learnt about Kubernetes. The command line exits 3. */
export class EnvironmentError extends Error {}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));
