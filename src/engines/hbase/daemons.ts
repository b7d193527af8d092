// The names and numbers that the definitions and the drivers share.
import { readFileSync } from 'node:fs';

export const file = (name: string): string => readFileSync(new URL(`./${name}`, import.meta.url), 'utf8');

/** A kind of HBase server. */
export interface Daemon {
  /** Its command, its container, and its component in a topology. */
  readonly name: 'master' | 'regionserver';
  readonly engine: string;
  readonly ports: { readonly rpc: number; readonly ui: number };
}

export const MASTER: Daemon = { name: 'master', engine: 'hbase-master', ports: { rpc: 16000, ui: 16010 } };
export const REGION_SERVER: Daemon = {
  name: 'regionserver',
  engine: 'hbase-regionserver',
  ports: { rpc: 16020, ui: 16030 },
};

export const CONFIG = 'hbase-config';
export const SITE_FILE = 'hbase-site.xml';
