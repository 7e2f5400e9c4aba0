/** Puts an ink view on the terminal. */
import { render } from 'ink';
import { type ReactElement, useEffect, useState } from 'react';

const ALTERNATE_SCREEN = '\u001b[?1049h\u001b[H';
const MAIN_SCREEN = '\u001b[?1049l';

export interface Size {
  columns: number;
  rows: number;
}

function measure(): Size {
  return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}

export function useSize(): Size {
  const [size, setSize] = useState(measure);
  useEffect(() => {
    const resized = (): void => setSize(measure());
    process.stdout.on('resize', resized);
    return () => void process.stdout.off('resize', resized);
  }, []);
  return size;
}

/** Ink erases the user's scrollback once a frame is as tall as the window, as after a resize. So it is not told the height. */
const stdout = new Proxy(process.stdout, {
  get(stream, name) {
    const value: unknown = name === 'rows' ? Number.POSITIVE_INFINITY : Reflect.get(stream, name);
    return typeof value === 'function' ? value.bind(stream) : value;
  },
});

/** Resolves when the view exits, and rejects with the error that it exits with. */
export async function show(view: ReactElement): Promise<void> {
  await render(view, { stdout, patchConsole: false }).waitUntilExit();
}

/** As `show`, on a screen of its own: afterwards the terminal is as it was. */
export async function showAlone(view: ReactElement): Promise<void> {
  const leave = (): void => void process.stdout.write(MAIN_SCREEN);
  const ended = (): void => process.exit();
  process.stdout.write(ALTERNATE_SCREEN);
  process.once('exit', leave).once('SIGTERM', ended);
  try {
    await show(view);
  } finally {
    process.off('exit', leave).off('SIGTERM', ended);
    leave();
  }
}
