// Bundles the command and the operator into dist/cli, which runs on Node 26 and later.
// The package ships only this bundle, so every library is a devDependency and installing it fetches none.
import { constants, copyFileSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { build } from 'esbuild';

const root = join(import.meta.dirname, '..');
// As deep as src/cli, so that a path such as ../../chart means the same in the source and in the bundle.
const outdir = join(root, 'dist/cli');

// Importing a built-in module loads all that it can export, which for these three costs every command about 3 ms.
// Commander needs the first two only to run other programs.
const onFirstUse = (name) => `new Proxy({}, { get: (_, key) => process.getBuiltinModule('${name}')[key] })`;
const standIns = {
  'node:child_process': onFirstUse('node:child_process'),
  'node:fs': onFirstUse('node:fs'),
  'node:process': 'globalThis.process',
};
const quickCommander = {
  name: 'quick-commander',
  setup({ onResolve, onLoad }) {
    const namespace = 'stand-in';
    onResolve({ filter: /^node:/ }, ({ path, importer }) =>
      path in standIns && /[\\/]commander[\\/]/.test(importer) ? { path, namespace } : undefined,
    );
    onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: `export default ${standIns[path]}` }));
  },
};

rmSync(outdir, { recursive: true, force: true });
await build({
  entryPoints: [join(root, 'src/cli/main.ts')],
  outdir,
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node26',
  mainFields: ['module', 'main'],
  banner: {
    js: "const require = globalThis.process.getBuiltinModule('node:module').createRequire(import.meta.url);",
  },
  plugins: [quickCommander],
  logLevel: 'warning',
});

// Modules read the files beside them through import.meta.url, and every chunk lands in outdir.
const assets = readdirSync(join(root, 'src'), { recursive: true }).filter(
  (path) => /\.(sh|xml|cfg|conf|cue|properties|proto|yaml)$/.test(path) && !path.includes('fixtures'),
);
for (const path of assets) copyFileSync(join(root, 'src', path), join(outdir, basename(path)), constants.COPYFILE_EXCL);
