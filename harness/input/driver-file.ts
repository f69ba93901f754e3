// Reads Kubernetes' external-storage driver definition, with an `Install` part of our own.
// The fields and defaults are those of test/e2e/storage/external/external.go and framework/testdriver.go.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { V1StorageClass } from '@kubernetes/client-node';
import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { messageOf, UsageError } from '../errors.ts';
import { plainLine } from '../judging/report/plain-text.ts';
import { DECLARED, type DriverDefinition } from '../live/cluster/driver-definition.ts';
import { amountOf } from '../live/observe/api/requests.ts';
import { readManifests } from '../live/scenario/manifests.ts';
import { parseDuration } from './duration.ts';
import { boolean, checked, converted, mapping, text, textByName } from './fields.ts';
import { type Piped, readUserFile } from './user-file.ts';
import { parseYaml } from './yaml.ts';

const DEFAULT_SIZE = '5Gi';
const DEFAULT_TIMEOUT_MS = 180_000;
const MOST_TYPOS = 2;
const WRITABLE_MODES = ['ReadWriteOnce', 'ReadWriteOncePod', 'ReadWriteMany'];
const CSI_NAME = /^[a-z0-9]([-a-z0-9.]{0,61}[a-z0-9])?$/i;

const bytesOf = (size: string) => amountOf({ size }, 'size');
const required = (what: string) => text.prefault('').refine(Boolean, `is missing: give ${what}`);
const size = text.refine((typed) => typed === '' || bytesOf(typed) > 0, 'expected a size such as 1Gi');
const listOf = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (typeof value === 'string' ? [value] : value), z.array(item));

const storageClassSchema = kubernetesPart({ FromName: boolean, FromFile: text, FromExistingClassName: text }).refine(
  (from) => from.FromName || from.FromFile || from.FromExistingClassName,
  'volumes have to be provisioned: give FromName: true, FromFile or FromExistingClassName',
);

const driverInfoSchema = kubernetesPart(
  {
    Capabilities: kubernetesPart(Object.fromEntries(DECLARED.map((name) => [name, boolean]))),
    SupportedSizeRange: kubernetesPart({ Min: size, Max: size }).refine(
      ({ Min, Max }) => !Min || !Max || bytesOf(Min) <= bytesOf(Max),
      'Min is above Max',
    ),
    RequiredAccessModes: z
      .array(z.enum([...WRITABLE_MODES, 'ReadOnlyMany']))
      .refine((modes) => modes.length === 0 || modes.some((mode) => WRITABLE_MODES.includes(mode)), 'pods must write'),
  },
  { Name: required("the driver's name") },
);

const fileSchema = (folder: string) => {
  const path = text.transform((typed) => resolve(folder, typed));
  const existing = path.refine(existsSync, { error: ({ input }) => `${String(input)} does not exist` });
  const install = mapping({
    images: listOf(text),
    manifests: listOf(existing.pipe(converted((file) => readManifests(pathToFileURL(file))))),
    command: z.union([text.min(1), z.array(text).min(1)], 'expected a line for sh, or a list of words'),
    sharedFolders: listOf(text.regex(/^\/[^:,]+$/, 'expected a path in the nodes, such as /var/lib/my-driver')),
    timeout: converted(parseDuration),
  }).refine(
    ({ manifests = [], command }) => manifests.flat().length > 0 || command,
    'the cluster is new, so the driver has to be installed: give manifests or a command',
  );
  const part = <Schema extends z.ZodType>(schema: Schema) => z.preprocess((value) => value ?? {}, schema);
  return kubernetesPart(
    { NodeSelectors: textByName },
    { StorageClass: part(storageClassSchema), DriverInfo: part(driverInfoSchema), Install: part(install) },
  );
};

export function readDriverFile(file: string, piped?: Piped): DriverDefinition {
  const [document, another] = parseYaml(file, readUserFile(file, piped), 'as typed');
  if (!document) throw new UsageError(`${file}:1: expected StorageClass, DriverInfo and Install`);
  if (another) throw new UsageError(`${another.placeOf([])}: a second document; the file describes one driver`);
  const folder = dirname(resolve(file));
  const { StorageClass, DriverInfo, NodeSelectors = {}, Install } = checked(fileSchema(folder), document);
  const refuse = (path: (string | number)[], cause: string) =>
    new UsageError(plainLine(`${document.placeOf(path)}: ${path.join('.')}: ${cause}`));

  /** Of several, Kubernetes takes the first in this order. */
  function storageClass(): DriverDefinition['storageClass'] {
    const { FromName, FromExistingClassName, FromFile = '' } = StorageClass;
    if (FromName && CSI_NAME.test(DriverInfo.Name)) return { provisioner: DriverInfo.Name };
    if (FromName) throw refuse(['DriverInfo', 'Name'], 'with FromName, expected a name such as example.csi.dev');
    try {
      return FromExistingClassName || classIn(resolve(folder, FromFile));
    } catch (error) {
      throw refuse(['StorageClass', 'FromFile'], messageOf(error));
    }
  }

  const { images = [], manifests = [], command, sharedFolders = [], timeout = DEFAULT_TIMEOUT_MS } = Install;
  const isArchive = (image: string) => image.endsWith('.tar');
  const absent = images.findIndex((image) => isArchive(image) && !existsSync(resolve(folder, image)));
  if (absent >= 0) throw refuse(['Install', 'images', absent], `${resolve(folder, images[absent]!)} does not exist`);
  const places = images.map((image, index) => [image, document.placeOf(['Install', 'images', index])] as const);
  const { Min, Max } = DriverInfo.SupportedSizeRange ?? {};
  return {
    file,
    name: DriverInfo.Name,
    storageClass: storageClass(),
    size: Min || (Max && bytesOf(Max) < bytesOf(DEFAULT_SIZE) ? Max : DEFAULT_SIZE),
    accessModes: DriverInfo.RequiredAccessModes?.length ? DriverInfo.RequiredAccessModes : ['ReadWriteOnce'],
    declared: DriverInfo.Capabilities ?? {},
    nodeSelectors: NodeSelectors,
    install: {
      images: Object.fromEntries(places.filter(([image]) => !isArchive(image))),
      archives: images.filter(isArchive).map((archive) => resolve(folder, archive)),
      sharedFolders: [...new Set(sharedFolders)],
      manifests: manifests.flat(),
      command: typeof command === 'string' ? ['sh', '-ec', command] : command,
      folder,
      timeoutMs: timeout,
    },
  };
}

function classIn(path: string): V1StorageClass {
  if (!existsSync(path)) throw new Error(`${path} does not exist. It is looked for from the driver's file.`);
  const [only, another] = readManifests(pathToFileURL(path));
  if (only?.kind !== 'StorageClass' || another) throw new Error(`${path} must hold one StorageClass and nothing else`);
  if (typeof only.provisioner !== 'string') throw new Error(`${path} names no provisioner`);
  return { ...only, provisioner: only.provisioner };
}

/**
 * Kubernetes passes over a field that it does not know, and many that it does are for tests that are not ours. So only
 * one that looks like a field which is read here is refused.
 */
function kubernetesPart<Optional extends Record<string, z.ZodType>, Required extends z.ZodRawShape = {}>(
  optional: Optional,
  required = {} as Required,
) {
  const known = [...Object.keys(optional), ...Object.keys(required)];
  const isTypo = (key: string) =>
    known.some((name) => distance(key.toLowerCase(), name.toLowerCase()) <= Math.min(MOST_TYPOS, name.length / 4));
  const withoutOthers = (value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).filter(([key]) => isTypo(key)))
      : value;
  return z.preprocess(withoutOthers, mapping(optional, required));
}
