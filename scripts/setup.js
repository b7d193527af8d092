// Makes a checkout ready to run: installs the locked packages if they are not all there, then builds.
// It runs before any package exists.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const root = join(import.meta.dirname, '..');

function packagesIn(lockFile) {
  return existsSync(join(root, lockFile)) ? JSON.parse(readFileSync(join(root, lockFile), 'utf8')).packages : {};
}

function isInstalled() {
  const installed = packagesIn('node_modules/.package-lock.json');
  // The entry without a path is the project itself, and optional packages are mostly for other platforms.
  return Object.entries(packagesIn('package-lock.json')).every(
    ([path, { version, optional }]) =>
      path === '' || (installed[path] ? installed[path].version === version : optional),
  );
}

/** Quiet unless the step fails. */
function step(command, ...parameters) {
  // On Windows npm is a batch file, which only a shell can start.
  const shell = process.platform === 'win32' && command === 'npm';
  const { status, error, stdout, stderr } = spawnSync(command, parameters, { cwd: root, encoding: 'utf8', shell });
  if (status === 0) return;
  console.error(`error: ${[command, ...parameters].join(' ')} failed:\n${error?.message ?? stdout + stderr}`);
  process.exit(1);
}

if (Number.parseInt(process.versions.node) < 26) {
  console.error(`error: Keelson needs Node 26 or later, and this is ${process.versions.node}`);
  process.exit(1);
}
if (!isInstalled()) {
  console.error('Installing packages with npm ci');
  step('npm', 'ci', '--include=dev', '--no-audit', '--no-fund');
}
console.error('Building');
step(process.execPath, 'scripts/build.js');
