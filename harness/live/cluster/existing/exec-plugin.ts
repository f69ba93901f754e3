// Credentials from a kubeconfig's `exec` plugin, as client-go asks for them. The client library does not tell a plugin
// what is wanted, runs it for every request unless it gives an expiry, and hides what it says to the user.
// https://kubernetes.io/docs/reference/access-authn-authz/authentication/#client-go-credential-plugins
import { execa } from 'execa';
import { z } from 'zod';
import { parseJson } from '../../../agent/json.ts';
import { EnvironmentError } from '../../../errors.ts';

export interface ExecPlugin {
  command: string;
  args: string[];
  env: Record<string, string>;
  apiVersion: string;
  installHint?: string;
  /** What the plugin is told of the cluster, if it asks for that. */
  cluster?: object;
}

/** Long enough for a person to log in with a browser. */
const TIMEOUT_MS = 5 * 60_000;

const answer = z.object({
  status: z
    .object({
      token: z.string().optional(),
      clientCertificateData: z.string().optional(),
      clientKeyData: z.string().optional(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine(({ token, clientKeyData }) => token ?? clientKeyData),
});

export type Credential = z.infer<typeof answer>['status'];

export async function runPlugin({ command, args, env, apiVersion, installHint, cluster }: ExecPlugin) {
  const wanted = { apiVersion, kind: 'ExecCredential', spec: { interactive: false, cluster } };
  const { failed, code, exitCode, timedOut, stdout } = await execa(command, args, {
    env: { ...env, KUBERNETES_EXEC_INFO: JSON.stringify(wanted) },
    stdin: 'ignore',
    stderr: 'inherit',
    timeout: TIMEOUT_MS,
    reject: false,
  });
  // Neither its arguments nor its output are quoted, as they may hold a credential.
  const refusal = (what: string) => new EnvironmentError(`the credential plugin ${command} ${what}`);
  if (code === 'ENOENT') throw refusal(`was not found${installHint ? `: ${installHint}` : ''}`);
  if (failed) throw refusal(timedOut ? 'did not answer' : `failed (${code ?? `exit code ${exitCode}`})`);
  const credential = parseJson(answer, stdout)?.status;
  if (!credential) throw refusal('printed no ExecCredential with a token or a certificate');
  return credential;
}
