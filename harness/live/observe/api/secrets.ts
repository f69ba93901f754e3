// Secrets are watched only so that their values can be kept out of all that is saved.
import type { V1Secret } from '@kubernetes/client-node';
import { EnvironmentError } from '../../../errors.ts';
import { listAndWatch, WATCH_TIMING, type ListWatch } from './list-watch.ts';

const PATH = '/api/v1/secrets';
const FIRST_LIST_MS = 60_000;
/** Their tokens are recognised by their form, and the rest is public, such as the name of a namespace. */
const TOKENS = new Set(['kubernetes.io/service-account-token', 'bootstrap.kubernetes.io/token']);
/** Compressed, and mounted by no pod. A cluster can have hundreds of megabytes of them. */
const HELM_RELEASE = 'helm.sh/release.v1';

interface Options extends Pick<ListWatch<V1Secret>, 'api' | 'now' | 'signal'> {
  onValues: (values: string[]) => void;
  onFailure: (error: unknown) => void;
}

/** Watches until the signal. Resolves once the Secrets that exist have been given. */
export function watchSecrets({ api, now, signal, onValues, onFailure }: Options): Promise<void> {
  const giveUpAt = now() + FIRST_LIST_MS;
  return new Promise((resolve, reject) => {
    listAndWatch<V1Secret, string[]>({
      api,
      now,
      signal,
      timing: WATCH_TIMING,
      path: PATH,
      keep: valuesOf,
      onList(found) {
        onValues(found.flat());
        resolve();
      },
      onChange: (secret) => onValues(valuesOf(secret)),
      onTrouble({ reason }) {
        if (now() > giveUpAt) reject(new EnvironmentError(`Cannot list ${PATH}: ${reason}`));
      },
      onRecovery() {},
    }).catch(onFailure);
  });
}

const valuesOf = ({ type = '', data = {} }: V1Secret): string[] =>
  TOKENS.has(type) || type === HELM_RELEASE
    ? []
    : Object.values(data).map((encoded) => Buffer.from(encoded ?? '', 'base64').toString());
