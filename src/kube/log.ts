// Structured logs: one JSON object a line, on standard output.
import { destination, pino, stdTimeFunctions } from 'pino';
import type { Logger } from 'pino';

export type { Logger };

export function createLogger(level: string): Logger {
  const formatters = { level: (label: string) => ({ level: label }) };
  // Written at once, so that the last lines before an exit are not lost.
  return pino({ level, base: null, timestamp: stdTimeFunctions.isoTime, formatters }, destination({ sync: true }));
}
