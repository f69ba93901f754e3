// Looks at the host and changes nothing.
import { existsSync, statfsSync } from 'node:fs';
import { totalmem } from 'node:os';
import { dirname } from 'node:path';
import { canInstallPodman, engineRemedy, findEngine, hasImage } from './host/engine.ts';
import { buildsFromPackages, hasCgroupV2 } from './host/facts.ts';
import { cacheFolder, stateFolder } from './host/folders.ts';
import { inotifyInstances, MORE_INOTIFY, WANTED_INOTIFY_INSTANCES } from './host/inotify.ts';
import { BUILD_PACKAGES, missingPackages } from './host/packages.ts';
import { BASE_IMAGE } from './image/base.ts';
import { agentPath, whyStateFolderWillNotDo } from './plan.ts';
import { listRecords } from './host/record.ts';
import { isInUse } from '../../host/process.ts';
import { DEFAULT_RELEASE, officialImage } from './host/releases.ts';

export interface Check {
  /** `pending` is what a run sets up by itself. Only `missing` stops one. */
  state: 'ok' | 'pending' | 'warning' | 'missing';
  subject: string;
  detail: string;
  remedy?: string;
}

const GIB = 2 ** 30;
const WANTED_MEMORY_GIB = 4;
const WANTED_DISK_GIB = 5;

export async function diagnose(): Promise<Check[]> {
  if (process.platform !== 'linux') {
    return [{ state: 'missing', subject: 'Linux', detail: `this is ${process.platform}`, remedy: 'Use a Linux host.' }];
  }
  const agent = agentPath();
  const instances = inotifyInstances();
  const [memory, disk] = [totalmem() / GIB, freeBytes(cacheFolder()) / GIB];
  const stateProblem = whyStateFolderWillNotDo();
  const unused = (await listRecords()).filter((record) => !isInUse(record)).map(({ name }) => name);
  return [
    ...(await engineAndImage()),
    existsSync(agent) ? ok('agent', agent) : missing('agent', `no ${agent}`, 'Run: npm run build'),
    existsSync('/dev/loop-control')
      ? ok('loop devices', 'available')
      : missing('loop devices', 'no /dev/loop-control', 'Run: sudo modprobe loop'),
    ok('cgroups', hasCgroupV2() ? 'v2, on which releases before 1.19 cannot run' : 'v1'),
    stateProblem ? { state: 'missing', subject: 'state', detail: stateProblem } : ok('state', stateFolder()),
    warnUnless(
      instances >= WANTED_INOTIFY_INSTANCES,
      ok('inotify', `${instances} instances`),
      `Large clusters need more. Run: ${MORE_INOTIFY}`,
    ),
    warnUnless(
      memory >= WANTED_MEMORY_GIB,
      ok('memory', `${memory.toFixed(1)} GiB`),
      `Allow ${WANTED_MEMORY_GIB} GiB.`,
    ),
    warnUnless(disk >= WANTED_DISK_GIB, ok('disk', `${disk.toFixed(1)} GiB free`), `Allow ${WANTED_DISK_GIB} GiB.`),
    warnUnless(unused.length === 0, ok('unused clusters', unused.join(', ') || 'none'), 'Run: kube-teardown clean'),
  ];
}

async function engineAndImage(): Promise<Check[]> {
  const search = await findEngine();
  const packaged = buildsFromPackages();
  const image = packaged ? BASE_IMAGE : officialImage(DEFAULT_RELEASE);
  const checks: Check[] = [];
  if (search.engine) checks.push(ok('engine', search.engine));
  else if (canInstallPodman()) checks.push(pending('engine', search.problems.join('; '), 'installs Podman'));
  else checks.push(missing('engine', search.problems.join('; '), engineRemedy()));
  const lacking = packaged ? await missingPackages(BUILD_PACKAGES) : [];
  if (lacking.length > 0) checks.push(pending('packages', `no ${lacking.join(', ')}`, 'installs them'));
  if (search.engine && (await hasImage(search.engine, image))) return [...checks, ok('node image', image)];
  return [...checks, pending('node image', `no ${image}`, packaged ? 'builds it from packages' : 'pulls it')];
}

const ok = (subject: string, detail: string): Check => ({ state: 'ok', subject, detail });

const missing = (subject: string, detail: string, remedy: string): Check => ({
  state: 'missing',
  subject,
  detail,
  remedy,
});

const pending = (subject: string, detail: string, action: string): Check => ({
  state: 'pending',
  subject,
  detail,
  remedy: `The first run ${action}.`,
});

const warnUnless = (fine: boolean, check: Check, remedy: string): Check =>
  fine ? check : { ...check, state: 'warning', remedy };

function freeBytes(path: string): number {
  if (!existsSync(path)) return freeBytes(dirname(path));
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}
