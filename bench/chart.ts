// Draws two runs side by side as SVG: a line for each piece of work, and a dot for each operator on a logarithmic scale.
import { figureOf, pairsOf, type Run } from './report.ts';

const [LABELS, DECADE, LINE, TOP] = [450, 80, 22, 52];
const TICKS = ['10 ms', '100 ms', '1 s', '10 s', '100 s', '1,000 s'];
const COLOURS = ['#0072b2', '#d55e00'] as const;

const xOf = (ms: number): number => Math.round(LABELS + DECADE * Math.max(0, Math.log10(ms) - 1));
const text = (x: number, y: number, anchor: string, words: string): string =>
  `<text x="${x}" y="${y + 4}" text-anchor="${anchor}">${words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;
const dot = (x: number, y: number, side: number): string =>
  `<circle cx="${x}" cy="${y}" r="5" fill="${COLOURS[side]}"/>`;

export function chartOf(first: Run, second: Run): string {
  const pairs = pairsOf(first, second).filter((pair) => pair.every((result) => Number.isFinite(figureOf(result))));
  const [width, height] = [LABELS + DECADE * (TICKS.length - 1) + 30, TOP + LINE * pairs.length];
  const legend = [first, second].map(({ operator }, side) => {
    const x = LABELS + 110 * side;
    return dot(x, 12, side) + text(x + 10, 12, 'start', operator);
  });
  const grid = TICKS.map((tick, index) => {
    const x = LABELS + DECADE * index;
    return `<path d="M${x} 42V${height}" stroke="#ddd"/>${text(x, 32, 'middle', tick)}`;
  });
  const lines = pairs.map((pair, index) => {
    const [y, xs] = [TOP + LINE * index, pair.map((result) => xOf(figureOf(result)))];
    const label = text(LABELS - 12, y, 'end', pair[0].work.replaceAll('`', ''));
    return `${label}<path d="M${xs[0]} ${y}H${xs[1]}" stroke="#999"/>${xs.map((x, side) => dot(x, y, side)).join('')}`;
  });
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" font-family="sans-serif" font-size="11">`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...legend,
    ...grid,
    ...lines,
    '</svg>\n',
  ].join('\n');
}
