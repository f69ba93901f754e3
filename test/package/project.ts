// A project outside this checkout, and the ways in which the package gets into it.
import { existsSync } from 'node:fs';
import { cp, mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { packageRoot } from '../../harness/package.ts';

const SOURCES = 'harness suites scripts package.json package-lock.json tsconfig.json tsconfig.build.json'.split(' ');
const EXTRAS = ['LICENSE', 'README.md', '.npmrc', '.gitignore'];

const SCENARIOS = `import { scenario, Skip, type Pod } from 'kube-teardown';

export default [
  scenario({
    id: 'ours/delete',
    title: 'A deleted pod lets go of its volume',
    workers: 1,
    async run({ workers: [worker], pods, volumes }) {
      const pod: Pod = await pods.start({ on: worker, volume: await volumes.csi() });
      await pod.delete();
      await pod.settled();
    },
  }),
  scenario({
    id: 'ours/skipped',
    title: 'It needs what is not there',
    workers: 1,
    async run() {
      throw new Skip('we have no array here');
    },
  }),
];
`;

/** Building empties dist/, so it is done in a copy. */
export async function copyOfSources(folder: string): Promise<string> {
  for (const name of [...SOURCES, ...EXTRAS.filter((extra) => existsSync(join(packageRoot, extra)))])
    await cp(join(packageRoot, name), join(folder, name), { recursive: true });
  return folder;
}

export async function tarballOf(sources: string): Promise<string> {
  await symlink(join(packageRoot, 'node_modules'), join(sources, 'node_modules'));
  const { stdout } = await execa('npm', ['pack', '--silent', '--ignore-scripts=false'], { cwd: sources });
  return join(sources, stdout.trim().split('\n').at(-1)!);
}

export async function gitUrlOf(sources: string): Promise<string> {
  const git = execa({ cwd: sources });
  await git`git init --quiet`;
  await git`git add .`;
  await git`git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit --quiet -m sources`;
  return `git+file://${sources}`;
}

export async function newProject(parent: string, type: 'module' | 'commonjs'): Promise<string> {
  const project = join(parent, 'our project');
  const compilerOptions = { module: 'nodenext', strict: true, noEmit: true, skipLibCheck: true };
  await mkdir(project);
  await writeFile(join(project, 'package.json'), JSON.stringify({ name: 'ours', private: true, type }));
  await writeFile(join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  await writeFile(join(project, 'my-scenario.ts'), SCENARIOS);
  return project;
}

/** As npm would install it, but with no network: only the packages that it declares are within its reach. */
export async function unpackInto(project: string, tarball: string): Promise<string> {
  const installed = join(project, 'node_modules', 'kube-teardown');
  await mkdir(installed, { recursive: true });
  await execa('tar', ['-xzf', tarball, '--strip-components=1', '-C', installed]);
  const manifest = JSON.parse(await readFile(join(installed, 'package.json'), 'utf8')) as { dependencies: object };
  for (const name of Object.keys(manifest.dependencies)) {
    const link = join(project, 'node_modules', name);
    await mkdir(dirname(link), { recursive: true });
    await symlink(join(packageRoot, 'node_modules', name), link);
  }
  return installed;
}

export const typeCheck = (project: string) =>
  execa(join(packageRoot, 'node_modules/.bin/tsc'), ['--project', project], { reject: false });
