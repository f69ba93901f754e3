// One context of the kubeconfig that a flag names. No other file, and no KUBECONFIG, is looked at.
// https://kubernetes.io/docs/reference/config-api/kubeconfig.v1/
import { accessSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import type { Context } from '../live/cluster/existing/access.ts';
import { readUserFile } from './user-file.ts';
import { parseYaml, type Located } from './yaml.ts';

const text = z
  .string()
  .nullish()
  .transform((value) => value || undefined);
const truth = text.transform((value) => /^(true|yes|on|y)$/i.test(value ?? ''));
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

/** Only the entries that the context uses need be sound. */
const entries = listOf(z.looseObject({ name: text }));
const fileShape = z.object({ 'current-context': text, contexts: entries, clusters: entries, users: entries });
const contextShape = z.object({ cluster: z.string(), user: text });
const clusterShape = z.object({
  server: z.string(),
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': truth,
  'tls-server-name': text,
  'proxy-url': text,
  extensions: listOf(z.object({ name: text, extension: z.unknown() })),
});
const pluginShape = z.object({
  command: z.string(),
  args: listOf(z.string()),
  env: listOf(z.object({ name: z.string(), value: text })),
  apiVersion: z.string(),
  installHint: text,
  provideClusterInfo: truth,
});
const userShape = z.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': listOf(z.string()),
  'as-user-extra': z.record(z.string(), z.array(z.string())).nullish(),
  'auth-provider': z.object({ name: z.string(), config: z.record(z.string(), text).nullish() }).nullish(),
  exec: pluginShape.nullish(),
});

export function readContext(file: string, wanted?: string): Context {
  const document = documentIn(file);
  const all = checked(fileShape, document, [], document.value);
  const refusal = (cause: string) => new UsageError(plainLine(`${file}: ${cause}`));
  const namesOf = (list: 'contexts' | 'clusters' | 'users') => all[list].map(({ name }) => name).join(', ') || 'none';

  function entry<Shape extends z.ZodType>(kind: 'context' | 'cluster' | 'user', name: string, shape: Shape) {
    const list = `${kind}s` as const;
    const index = all[list].findIndex((each) => each.name === name);
    if (index < 0) throw refusal(`there is no ${kind} "${name}". It has ${namesOf(list)}`);
    if (all[list].findLastIndex((each) => each.name === name) > index) throw refusal(`two ${list} are named "${name}"`);
    return checked(shape, document, [list, index, kind], all[list][index]![kind] ?? {});
  }

  /** As in kubectl, from the kubeconfig's own folder. */
  function pathOf(given: string | undefined): string | undefined {
    const path = given && resolve(dirname(file), given);
    try {
      if (path) accessSync(path);
    } catch (error) {
      throw refusal(`cannot read ${given}: ${messageOf(error)}`);
    }
    return path;
  }

  function urlOf(field: string, given: string, schemes: RegExp): string {
    const url = given.trim().replace(/\/+$/, '');
    if (!URL.canParse(url) || !schemes.test(url)) throw refusal(`the ${field} of the cluster is not a URL`);
    return url;
  }

  const name = wanted ?? all['current-context'];
  if (name === undefined) throw refusal(`it has no current-context, so give --context. It has ${namesOf('contexts')}`);
  const context = entry('context', name, contextShape);
  const cluster = entry('cluster', context.cluster, clusterShape);
  const user = context.user === undefined ? userShape.parse({}) : entry('user', context.user, userShape);
  const server = cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`;
  const fileUnless = (data: string | undefined, given: string | undefined) => (data ? undefined : pathOf(given));
  const caFile = fileUnless(cluster['certificate-authority-data'], cluster['certificate-authority']);
  const { exec } = user;
  return {
    file: resolve(file),
    name,
    isCurrent: name === all['current-context'],
    cluster: {
      server: urlOf('server', server, /^https?:\/\/[^@]*$/),
      caData: cluster['certificate-authority-data'],
      caFile,
      skipTLSVerify: cluster['insecure-skip-tls-verify'],
      tlsServerName: cluster['tls-server-name'],
      proxyUrl: cluster['proxy-url'] && urlOf('proxy-url', cluster['proxy-url'], /^(https?|socks5h?):/),
    },
    user: {
      certData: user['client-certificate-data'],
      certFile: fileUnless(user['client-certificate-data'], user['client-certificate']),
      keyData: user['client-key-data'],
      keyFile: fileUnless(user['client-key-data'], user['client-key']),
      token: user.token,
      username: user.username,
      password: user.password,
      authProvider: user['auth-provider'],
    },
    tokenFile: pathOf(user.tokenFile),
    plugin: exec
      ? {
          ...exec,
          command: exec.command.includes('/') ? resolve(dirname(file), exec.command) : exec.command,
          env: Object.fromEntries(exec.env.map((each) => [each.name, each.value ?? ''])),
          cluster: exec.provideClusterInfo ? clusterInfo(cluster, caFile) : undefined,
        }
      : undefined,
    headers: impersonation(user),
  };
}

function documentIn(file: string): Located {
  const typed = readUserFile(file);
  try {
    const [document] = parseYaml(file, typed, 'as typed');
    if (typeof document?.value === 'object') return document;
  } catch (error) {
    // The line that it quotes may be a key or a token.
    throw new UsageError(messageOf(error).replace(/(: not YAML or JSON).*/s, '$1'));
  }
  throw new UsageError(`${file} is not a kubeconfig`);
}

function checked<Shape extends z.ZodType>(shape: Shape, document: Located, at: PropertyKey[], value: unknown) {
  const { data, error } = shape.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (!issue) return data as z.infer<Shape>;
  const path = [...at, ...issue.path];
  throw new UsageError(`${document.placeOf(path)}: ${path.join('.') || 'not a kubeconfig'}: ${issue.message}`);
}

const clusterInfo = ({ extensions, ...cluster }: z.infer<typeof clusterShape>, caFile: string | undefined) => ({
  ...cluster,
  'certificate-authority': undefined,
  'certificate-authority-data': caFile ? readFileSync(caFile, 'base64') : cluster['certificate-authority-data'],
  config: extensions.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
});

function impersonation(user: z.infer<typeof userShape>): Context['headers'] {
  const extra = Object.entries(user['as-user-extra'] ?? {});
  return {
    ...(user.as && { 'Impersonate-User': user.as }),
    ...(user['as-uid'] && { 'Impersonate-Uid': user['as-uid'] }),
    ...(user['as-groups'].length > 0 && { 'Impersonate-Group': user['as-groups'] }),
    ...Object.fromEntries(extra.map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values])),
  };
}
