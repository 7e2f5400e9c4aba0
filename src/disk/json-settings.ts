/** Edits a JSON or JSON5 settings file as text, so that all that is not edited stays as it was written. */

import {
  type ArrayNode,
  evaluate,
  type Node,
  type ObjectNode,
  parse,
  tokenize,
  type ValueNode,
} from '@humanwhocodes/momoa';
import { MnemaError, messageOf } from '../base/errors.ts';
import { nestsTooDeeply } from '../base/json.ts';

type Container = ObjectNode | ArrayNode;
type Path = readonly (string | number)[];
type Edit = [from: number, to: number, text: string];

const INDENT = '  ';

export class JsonSettings {
  private readonly file: string;
  private root: ValueNode;
  text: string;

  constructor(file: string, text: string) {
    this.file = file;
    this.text = text.trim() === '' ? '{}\n' : text;
    this.root = this.parse();
    this.container([], 'Object');
  }

  get(path: Path): unknown {
    const node = this.find(path);
    return node && evaluate(node);
  }

  /** The items of a list; none if it is not there. */
  items(path: Path): unknown[] {
    return this.find(path) ? this.container(path, 'Array').elements.map(({ value }) => evaluate(value)) : [];
  }

  /** Adds a member that is not there, and the objects that lead to it. */
  add(path: readonly string[], value: unknown): void {
    const [parent, name = ''] = [path.slice(0, -1), path.at(-1)];
    if (this.find(parent)) this.insert(this.container(parent, 'Object'), `${JSON.stringify(name)}: `, value);
    else this.add(parent, { [name]: value });
  }

  append(path: readonly string[], value: unknown): void {
    if (this.find(path)) this.insert(this.container(path, 'Array'), '', value);
    else this.add(path, [value]);
  }

  /** Replaces a value where it stands, or adds it. */
  replace(path: readonly string[], value: unknown): void {
    const node = this.find(path);
    if (node) this.edit([[node.loc.start.offset, node.loc.end.offset, JSON.stringify(value)]]);
    else this.add(path, value);
  }

  /** Removes a value, and the containers around it that are then empty. */
  remove(path: Path): void {
    const parent = this.find(path.slice(0, -1));
    const value = this.find(path);
    if (!value || (parent?.type !== 'Object' && parent?.type !== 'Array')) return;
    const siblings = childrenOf(parent);
    if (siblings.length === 1 && path.length > 1) {
      this.remove(path.slice(0, -1));
      return;
    }
    const index = siblings.findIndex((child) => child.value === value);
    const { start, end } = (siblings[index] ?? value).loc;
    const [before, after] = [siblings[index - 1]?.loc.end.offset, end.offset];
    // Its own comma goes with it. The last has none, so the one before it goes.
    const comma = this.commaFrom(after) ?? (before === undefined ? undefined : this.commaFrom(before));
    const blank = this.text.slice(0, start.offset).trimEnd().length;
    const followsComment = this.text.slice(this.text.lastIndexOf('\n', blank) + 1, blank).includes('//');
    const cuts: Edit[] = [[followsComment ? start.offset : blank, after, '']];
    if (comma !== undefined) cuts.push([comma, comma + 1, '']);
    this.edit(cuts);
  }

  private insert(container: Container, name: string, value: unknown): void {
    const last = childrenOf(container).at(-1);
    const needsComma = last && this.commaFrom(last.loc.end.offset) === undefined;
    const outer = this.indentAt(container);
    const indent = last && last.loc.start.line > container.loc.start.line ? this.indentAt(last) : outer + INDENT;
    const entry = `\n${name}${JSON.stringify(value, null, INDENT)}`.replaceAll('\n', `\n${indent}`);
    const close = container.loc.end.offset - 1;
    const end = this.text.slice(0, close).trimEnd().length;
    const lines = this.text.slice(end, close).includes('\n') ? entry : `${entry}\n${outer}`;
    const edits: Edit[] = [[end, end, this.text.includes('\r\n') ? lines.replaceAll('\n', '\r\n') : lines]];
    if (last && needsComma) edits.push([last.loc.end.offset, last.loc.end.offset, ',']);
    this.edit(edits);
  }

  /** Where the comma is, if one comes next. */
  private commaFrom(offset: number): number | undefined {
    const next = tokenize(this.text, { mode: 'json5' }).find(
      ({ type, loc }) => loc.start.offset >= offset && !type.endsWith('Comment'),
    );
    return next?.type === 'Comma' ? next.loc.start.offset : undefined;
  }

  private indentAt({ loc }: Node): string {
    return /^[ \t]*/.exec(this.text.slice(this.text.lastIndexOf('\n', loc.start.offset) + 1))?.[0] ?? '';
  }

  private edit(edits: readonly Edit[]): void {
    for (const [from, to, text] of edits.toSorted(([a], [b]) => b - a))
      this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.root = this.parse();
  }

  private container<Type extends Container['type']>(path: Path, type: Type): Extract<Container, { type: Type }> {
    const node = this.find(path);
    if (node?.type === type) return node as Extract<Container, { type: Type }>;
    throw malformed(this.file, `${path.join('.') || 'it'} is not ${type === 'Array' ? 'a list' : 'an object'}`);
  }

  private find(path: Path): ValueNode | undefined {
    let node: ValueNode | undefined = this.root;
    for (const step of path) {
      if (node?.type === 'Array' && typeof step === 'number') node = node.elements[step]?.value;
      else if (node?.type !== 'Object') return undefined;
      else
        node = node.members.findLast(({ name }) => (name.type === 'String' ? name.value : name.name) === step)?.value;
    }
    return node;
  }

  private parse(): ValueNode {
    if (nestsTooDeeply(this.text)) throw malformed(this.file, 'it nests too deeply');
    try {
      return parse(this.text, { mode: 'json5' }).body;
    } catch (error) {
      throw malformed(this.file, messageOf(error));
    }
  }
}

function childrenOf(container: Container): (Node & { value: ValueNode })[] {
  return container.type === 'Object' ? container.members : container.elements;
}

export function malformed(path: string, problem: string): MnemaError {
  return new MnemaError('bad-input', `${path}: ${problem}`, 'Correct the file, then run this again');
}
