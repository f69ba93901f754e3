// The proxy that kubectl would use for a server whose kubeconfig names none. https://pkg.go.dev/golang.org/x/net/http/httpproxy
import { BlockList, isIP } from 'node:net';

export function proxyFromEnvironment(server: string, env = process.env): string | undefined {
  const variable = (name: string) => env[name] || env[name.toLowerCase()] || '';
  const { protocol, hostname, port } = new URL(server);
  const isSecure = protocol === 'https:';
  const proxy = variable(isSecure ? 'HTTPS_PROXY' : 'HTTP_PROXY');
  const host = hostname.replaceAll(/[[\]]/g, '');
  const direct = ['localhost', '127.0.0.0/8', '::1', ...variable('NO_PROXY').toLowerCase().split(',')];
  if (!proxy || direct.some((entry) => covers(entry.trim(), host, port || (isSecure ? '443' : '80')))) return undefined;
  return proxy.includes('://') ? proxy : `http://${proxy}`;
}

function covers(entry: string, host: string, port: string): boolean {
  const [network = '', bits] = entry.split('/');
  const family = isIP(network) === 6 ? 'ipv6' : 'ipv4';
  if (bits !== undefined) {
    if (!isIP(network) || !/^\d+$/.test(bits) || Number(bits) > (family === 'ipv6' ? 128 : 32)) return false;
    const subnet = new BlockList();
    subnet.addSubnet(network, Number(bits), family);
    return isIP(host) === isIP(network) && subnet.check(host, family);
  }
  const name = isIP(entry) ? entry : entry.replace(new RegExp(`:${port}$`), '').replace(/^\*\./, '.');
  return name === '*' || (name !== '' && (name === host || host.endsWith(name.startsWith('.') ? name : `.${name}`)));
}
