// Shows something that changes: redrawn in place on a terminal, and as one line for each piece of news elsewhere.
import { createLogUpdate } from 'log-update';

export interface Frame {
  /** The whole picture. */
  readonly picture: readonly string[];
  /** The same in lines that stand alone. A line is printed when it was not in the frame before. */
  readonly news: readonly string[];
}

export interface Display {
  show(frame: Frame): void;
  /** Leaves the last picture on the screen. */
  close(): void;
}

export function openDisplay(stream: NodeJS.WriteStream): Display {
  if (stream.isTTY && process.env.TERM !== 'dumb') {
    const redraw = createLogUpdate(stream, { showCursor: true });
    return { show: ({ picture }) => redraw(picture.join('\n')), close: () => redraw.done() };
  }
  let shown = new Set<string>();
  return {
    show({ news }) {
      for (const line of news) if (!shown.has(line)) stream.write(`${line}\n`);
      shown = new Set(news);
    },
    close() {},
  };
}
