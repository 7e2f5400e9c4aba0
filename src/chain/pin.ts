import { segmentName } from '../base/layout.ts';

/** A segment as pins and anchors name it: `<to>-<full root>`. */
export type Pin = string;

export function pinOf({ to, root }: { to: number; root: string }): Pin {
  return `${to}-${root}`;
}

export function pinned(pin: Pin): { name: string; root: string } {
  const [to, root = ''] = pin.split('-');
  return { name: segmentName(Number(to), root), root };
}

/** Whether each pin is among the pushed ones. */
export function pushedByPin({ pushed, unpushed }: Record<'pushed' | 'unpushed', readonly Pin[]>): Map<Pin, boolean> {
  const found = new Map<Pin, boolean>();
  for (const pin of unpushed) found.set(pin, false);
  for (const pin of pushed) found.set(pin, true);
  return found;
}
