import { shortId } from '../../history/short-id.ts';
import { namesIn, readText } from './files.ts';

/** host-local's default, and where kindnet points it. */
const ADDRESS_STORES = ['/var/lib/cni/networks', '/run/cni-ipam-state'];
/** Of either family. Beside them are `lock` and `last_reserved_ip.0`. */
const ADDRESS = /^[\da-f.:]+$/;

export const reservedAddresses = (root: string) => ADDRESS_STORES.flatMap((store) => addressesIn(root + store));

/** host-local keeps a file for each address, whose first line is the sandbox's id. */
function addressesIn(store: string): { address: string; sandbox: string }[] {
  return namesIn(store).flatMap((network) =>
    namesIn(`${store}/${network}`).flatMap((address) => {
      const owner = ADDRESS.test(address) ? readText(`${store}/${network}/${address}`)?.split(/\s/)[0] : undefined;
      return owner ? { address, sandbox: shortId(owner) } : [];
    }),
  );
}
