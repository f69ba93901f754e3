// The files from which the kubelet makes static pods. Only digests of their content leave the node.
import { createHash } from 'node:crypto';
import { statSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import * as z from 'zod/mini';
import type { NodeReport } from '../../history/events.ts';
import { ifPresent, namesIn, readText, versionOf } from './files.ts';
import { Inventory, type Report } from './inventory.ts';

type Manifest = Extract<NodeReport, { kind: 'manifest' }>;

/** maxConfigLength in pkg/kubelet/config. */
const LONGEST_MANIFEST = 10 << 20;

const words = z.nullish(z.array(z.string()));
const staticPod = z.object({
  kind: z.literal('Pod'),
  metadata: z.object({ name: z.string(), namespace: z.nullish(z.string()) }),
  spec: z.object({
    containers: z.array(z.object({ name: z.string(), image: z.string(), command: words, args: words })),
  }),
});

export function observeManifests(report: Report, folder: string) {
  const inventory = new Inventory<Manifest>(report);
  let known = new Map<string, { version: string; manifest: Manifest }>();

  function poll() {
    const found: typeof known = new Map();
    // The kubelet reads every file but the hidden ones, whatever its extension.
    for (const file of namesIn(folder).filter((name) => !name.startsWith('.'))) {
      const stat = ifPresent(() => statSync(`${folder}/${file}`));
      if (!stat?.isFile() || stat.size > LONGEST_MANIFEST) continue;
      const version = versionOf(stat);
      const last = known.get(file);
      const manifest = last?.version === version ? last.manifest : describe(file, readText(`${folder}/${file}`) ?? '');
      found.set(file, { version, manifest });
    }
    known = found;
    inventory.replace(new Map([...found].map(([file, { manifest }]) => [file, manifest])));
  }

  return { poll, inventory };
}

function describe(file: string, text: string): Manifest {
  const content = firstDocument(text);
  const pod = staticPod.safeParse(content).data;
  if (!pod) return { kind: 'manifest', file, digest: digestOf(text) };
  const { name, namespace } = pod.metadata;
  const revision = digestOf(
    pod.spec.containers.map(({ name, image, command, args }) => [name, image, command ?? [], args ?? []]),
  );
  return { kind: 'manifest', file, digest: digestOf(content), revision, namespace: namespace || 'default', name };
}

function firstDocument(text: string): unknown {
  try {
    return parseAllDocuments(text, { version: '1.1', uniqueKeys: false, logLevel: 'silent' })[0]?.toJS();
  } catch {
    return undefined;
  }
}

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 8);
