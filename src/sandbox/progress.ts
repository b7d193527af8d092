// Tells the user about a slow step, on standard error so that a command's output stays clean.

export function progress(message: string): void {
  console.error(`${process.uptime().toFixed(1).padStart(6)}s  ${message}`);
}
