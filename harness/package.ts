import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';

// Resolved by the package's own name, so that it is right from the sources and from dist/ alike.
const manifest = createRequire(import.meta.url).resolve('kube-teardown/package.json');

export const packageRoot = dirname(manifest);
export const toolVersion = (JSON.parse(readFileSync(manifest, 'utf8')) as { version: string }).version;
export const agentBundle = join(packageRoot, 'dist', 'agent.cjs');
export const pageScriptBundle = join(packageRoot, 'dist', 'report-page.js');
