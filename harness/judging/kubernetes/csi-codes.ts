/** The codes that isFinalError in pkg/volume/csi takes to mean that the call may yet have worked. */
const UNCERTAIN = ['Canceled', 'DeadlineExceeded', 'Unavailable', 'ResourceExhausted', 'Aborted'];

export const isUncertain = (code: string | undefined): boolean => UNCERTAIN.includes(code ?? 'OK');

/** Kubernetes takes it to mean that nothing was done, and nothing is still being done. */
export const isFinalError = (code: string | undefined): boolean =>
  code !== undefined && code !== 'OK' && !isUncertain(code);
