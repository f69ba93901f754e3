// Left to itself a kubelet makes two RSA keys to sign its own serving certificate, which is half of its start-up.
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { command, succeeds } from '../host/command.ts';
import { KUBELET_PKI } from './scripts.ts';

/** As long as the kubelet's own would last. */
const VALID_DAYS = 365;

/** Gives the node a new key, and a certificate as self-signed as its own. On a host without openssl it makes its own. */
export async function writeServingKey(node: string, exchange: string): Promise<void> {
  const folder = join(exchange, KUBELET_PKI);
  await mkdir(folder, { recursive: true });
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', 'kubelet.key'];
  const names = ['-subj', `/CN=${node}`, '-addext', `subjectAltName=DNS:${node}`];
  const args = ['req', '-x509', ...key, ...names, '-days', String(VALID_DAYS), '-out', 'kubelet.crt'];
  if (!(await succeeds(command('openssl', args, { cwd: folder })))) await rm(folder, { recursive: true });
}
