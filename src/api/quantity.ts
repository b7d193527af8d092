// Kubernetes quantities, such as `500m` and `0.5Gi`, as numbers that can be compared.

export type Quantity = string | number;

export const QUANTITY = /^\+?([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$/;

const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** NaN for text that is not a quantity. */
export function amountOf(quantity: Quantity): number {
  const [, digits, suffix = ''] = QUANTITY.exec(String(quantity)) ?? [];
  if (suffix.endsWith('i')) return Number(digits) * 1024 ** ('KMGTPE'.indexOf(suffix.charAt(0)) + 1);
  return Number(suffix in DECIMAL_EXPONENTS ? `${digits}e${DECIMAL_EXPONENTS[suffix]}` : `${digits}${suffix}`);
}
