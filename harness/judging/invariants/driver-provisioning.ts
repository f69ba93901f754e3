// A repeated CreateVolume gives the same volume, and a repeated DeleteVolume succeeds. Part of driver-follows-spec.
import type { Call } from '../world/state.ts';

/** A provisioner repeats a call soon, or never. */
const MOST_REMEMBERED = 1000;

/** Gives what takes the end of each call in, and says what is wrong with it. `isRefusal` if it failed by no fault of ours. */
export function provisioningCheck(): (call: Call, isRefusal: boolean) => string | undefined {
  const made = new Map<string, string>();
  const deleted = new Set<string>();
  return ({ driver, method, requested, handle = '', answered }, isRefusal) => {
    const [name, id] = [`${driver}/${requested}`, `${driver}/${handle}`];
    if (method === 'DeleteVolume') {
      if (answered === 'OK') keep(deleted.add(id));
      // Even a deletion that failed may have begun.
      for (const [key, each] of made) if (each === id) made.delete(key);
      return isRefusal && deleted.has(id) ? `failed for ${handle}, which it had deleted` : undefined;
    }
    const earlier = made.get(name);
    if (answered !== 'OK') return isRefusal && earlier ? `failed for ${requested}, which it had made` : undefined;
    keep(made.set(name, id));
    deleted.delete(id);
    return earlier && earlier !== id ? `made a second volume for ${requested}` : undefined;
  };
}

function keep(remembered: Map<string, string> | Set<string>): void {
  const [oldest] = remembered.keys();
  if (remembered.size > MOST_REMEMBERED) remembered.delete(oldest!);
}
