// Breaks the sandbox's own network.
import { runInside } from '../../src/sandbox/inside.ts';
import { uniqueName } from './sandbox.ts';

/** Drops what matches any of these nftables expressions. Returns the function that ends that. */
export async function dropTraffic(matches: readonly string[]): Promise<() => Promise<unknown>> {
  const table = `table ip ${uniqueName('cut')}`;
  const nft = (input: string) => runInside(['nft', '--file', '-'], { input });
  await nft(`${table} {
    chain cut { type filter hook forward priority -300; ${matches.map((match) => `${match} drop;`).join(' ')} }
  }`);
  // Adding it first makes this safe to repeat.
  return () => nft(`add ${table}\ndelete ${table}\n`);
}
