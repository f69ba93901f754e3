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
  if (process.platform !== 'linux')
    return [check('missing', 'Linux', `this is ${process.platform}`, 'Use a Linux host.')];
  const agent = agentPath();
  const instances = inotifyInstances();
  const [memory, disk] = [totalmem() / GIB, freeBytes(cacheFolder()) / GIB];
  const stateProblem = whyStateFolderWillNotDo();
  const unused = (await listRecords()).filter((record) => !isInUse(record)).map(({ name }) => name);
  return [
    ...(await engineAndImage()),
    existsSync(agent) ? check('ok', 'agent', agent) : check('missing', 'agent', `no ${agent}`, 'Run: npm run build'),
    existsSync('/dev/loop-control')
      ? check('ok', 'loop devices', 'available')
      : check('missing', 'loop devices', 'no /dev/loop-control', 'Run: sudo modprobe loop'),
    check('ok', 'cgroups', hasCgroupV2() ? 'v2, on which releases before 1.19 cannot run' : 'v1'),
    stateProblem ? check('missing', 'state', stateProblem) : check('ok', 'state', stateFolder()),
    warnUnless(
      instances >= WANTED_INOTIFY_INSTANCES,
      'inotify',
      `${instances} instances`,
      `Large clusters need more. Run: ${MORE_INOTIFY}`,
    ),
    warnUnless(memory >= WANTED_MEMORY_GIB, 'memory', `${memory.toFixed(1)} GiB`, `Allow ${WANTED_MEMORY_GIB} GiB.`),
    warnUnless(disk >= WANTED_DISK_GIB, 'disk', `${disk.toFixed(1)} GiB free`, `Allow ${WANTED_DISK_GIB} GiB.`),
    warnUnless(unused.length === 0, 'unused clusters', unused.join(', ') || 'none', 'Run: kube-teardown clean'),
  ];
}

async function engineAndImage(): Promise<Check[]> {
  const search = await findEngine();
  const packaged = buildsFromPackages();
  const image = packaged ? BASE_IMAGE : officialImage(DEFAULT_RELEASE);
  const checks: Check[] = [];
  if (search.engine) checks.push(check('ok', 'engine', search.engine));
  else if (canInstallPodman())
    checks.push(check('pending', 'engine', search.problems.join('; '), 'The first run installs Podman.'));
  else checks.push(check('missing', 'engine', search.problems.join('; '), engineRemedy()));
  const lacking = packaged ? await missingPackages(BUILD_PACKAGES) : [];
  if (lacking.length > 0)
    checks.push(check('pending', 'packages', `no ${lacking.join(', ')}`, 'The first run installs them.'));
  if (search.engine && (await hasImage(search.engine, image))) return [...checks, check('ok', 'node image', image)];
  const remedy = `The first run ${packaged ? 'builds it from packages' : 'pulls it'}.`;
  return [...checks, check('pending', 'node image', `no ${image}`, remedy)];
}

function check(state: Check['state'], subject: string, detail: string, remedy?: string): Check {
  return { state, subject, detail, remedy };
}

const warnUnless = (fine: boolean, subject: string, detail: string, remedy: string): Check =>
  fine ? check('ok', subject, detail) : check('warning', subject, detail, remedy);

function freeBytes(path: string): number {
  if (!existsSync(path)) return freeBytes(dirname(path));
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize;
}
