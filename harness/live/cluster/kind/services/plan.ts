import { EnvironmentError, messageOf, UsageError } from '../../../../errors.ts';
import { atLeast } from '../../../../judging/kubernetes/version.ts';
import type { ProgressMonitor } from '../../types.ts';
import type { UserConfig } from '../../user-config.ts';
import type { NodeSource } from '../image/source.ts';
import type { ServicesPlan } from '../node/types.ts';
import { ensureServicePrograms } from './programs.ts';

export const WITHOUT_SERVICES = 'To do without them, give --no-services.';
/** The first release whose kube-proxy has that mode with no feature gate. */
const NFTABLES_SINCE = '1.31';

interface Wish extends ProgressMonitor {
  requiresServices?: boolean;
  userConfig?: UserConfig;
}

export async function planServices(source: Pick<NodeSource, 'built' | 'version'>, wish: Wish): Promise<ServicesPlan> {
  const proxyMode = wish.userConfig?.networking?.kubeProxyMode ?? 'iptables';
  if (proxyMode === 'nftables' && !atLeast(source.version, NFTABLES_SINCE))
    throw new UsageError(`kubeProxyMode: nftables needs Kubernetes ${NFTABLES_SINCE}, and this is ${source.version}`);
  if (proxyMode === 'none') wish.progress('With kubeProxyMode: none, pods reach no Service, nor the name server');
  const isOptional = !wish.requiresServices && (!source.built || wish.userConfig !== undefined);
  if (!source.built) return { proxyMode, isOptional };
  const programs = await ensureServicePrograms(source.version.slice(1), wish).catch((error: unknown) => {
    wish.signal.throwIfAborted();
    throw new EnvironmentError(`Could not fetch kube-proxy and CoreDNS: ${messageOf(error)}\n${WITHOUT_SERVICES}`);
  });
  return { proxyMode, isOptional, programs };
}
