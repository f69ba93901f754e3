const KEPT_DIGITS = 13;

/** A container or sandbox id as the history spells it: no `containerd://`, and as long as crictl prints it. */
export const shortId = (id: string): string => id.replace(/^.*:\/\//, '').slice(0, KEPT_DIGITS);
