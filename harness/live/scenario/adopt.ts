// Gives a pod or a claim that something else made the waits and faults of a scenario's own.
import { labelDigest } from '../../history/label-digest.ts';
import type { PodState } from '../../judging/world/state.ts';
import type { Namespace } from './namespace.ts';
import { Volume } from './storage/volume.ts';
import { warnOfUnknownFields } from './script/unknown-fields.ts';
import { Pod } from './workloads/pod.ts';

interface Where {
  /** The scenario's own by default. */
  namespace?: string;
}

export interface Adopt {
  /** Waits for the pod of that name, or for the newest with those labels that is not being deleted. */
  pod(nameOrLabels: string | Record<string, string>, where?: Where): Promise<Pod>;
  /** Waits until the claim is bound, and gives its volume. */
  claim(name: string, where?: Where): Promise<Volume>;
}

export function adoptFor(home: Namespace): Adopt {
  const { script } = home;
  const namespaceOf = (where: Where) => {
    warnOfUnknownFields('adopt', where, { namespace: true });
    return where.namespace ?? home.name;
  };
  return {
    async pod(wanted, where = {}) {
      const namespace = namespaceOf(where);
      const labels = typeof wanted === 'string' ? [] : Object.entries(wanted);
      const digests = labels.map(([key, value]) => [labelDigest(key), labelDigest(value)] as const);
      const matches = ({ record, goneAt, deletions }: PodState) =>
        record?.namespace === namespace &&
        goneAt === undefined &&
        (typeof wanted === 'string'
          ? record.name === wanted
          : deletions.length === 0 && digests.every(([key, value]) => record.labels?.[key] === value));
      const called = typeof wanted === 'string' ? wanted : `with ${labels.map((pair) => pair.join('=')).join()}`;
      // A deletion that the script has just sent must be known.
      await script.observed.recording.caughtUp();
      const find = () => [...script.world.pods.values()].findLast(matches);
      return new Pod(script, await script.until(`a pod ${called} in ${namespace}`, find));
    },
    async claim(name, where = {}) {
      const namespace = namespaceOf(where);
      const state = await script.until(`the claim ${namespace}/${name} is bound`, () => {
        const volume = script.world.volumesByClaim.get(`${namespace}/${name}`);
        return volume?.record?.phase === 'Bound' && volume;
      });
      const known = home.volumes.made.find((volume) => volume.state === state);
      if (known) return known;
      const volume = new Volume(script, state);
      if (namespace !== home.name) return volume;
      script.lease({ volumes: [state.name] });
      home.volumes.made.push(volume);
      return volume;
    },
  };
}
