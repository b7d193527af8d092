// Reads the values of --cpu, --memory and --storage.
import { InvalidArgumentError } from 'commander';
import { amountOf } from '../../api/quantity.ts';

export function cores(text: string): string {
  if (/^[\d.]+m?$/.test(text) && amountOf(text) > 0) return text;
  throw new InvalidArgumentError('Give a number of cores, such as 2, 0.5 or 500m.');
}

/** As in kbcli, a bare number is in Gi. A lower-case `m` would mean thousandths of a byte. */
export function bytes(text: string): string {
  const quantity = /^[\d.]+$/.test(text) ? `${text}Gi` : text;
  if (!/[num]$/.test(quantity) && amountOf(quantity) > 0) return quantity;
  throw new InvalidArgumentError('Give a size, such as 512Mi or 20Gi. A bare number is in Gi.');
}
