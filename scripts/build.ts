// Compiles the harness and the suites into dist/, and bundles the agent into the one file that nodes run.
import { chmod, rm } from 'node:fs/promises';
import { build } from 'esbuild';
import { execa } from 'execa';
import { agentBundle, packageRoot } from '../harness/package.ts';

process.chdir(packageRoot);
await rm('dist', { recursive: true, force: true });
await build({
  entryPoints: ['harness/agent/main.ts'],
  outfile: agentBundle,
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
});
await execa('tsc', ['--project', 'tsconfig.build.json'], { preferLocal: true, stdio: 'inherit' });
await chmod('dist/harness/cli/main.js', 0o755);
