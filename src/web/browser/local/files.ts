import { describeUnsigned } from '../../../report/auditor/wording.ts';
import { byUrgency } from '../../../report/file-order.ts';
import { describeFlags } from '../../../report/flag-wording.ts';
import type { FileReport } from '../../../report/report.ts';
import { fileTone } from '../../../report/summary.ts';
import { type Child, el, update } from '../dom.ts';
import { card, empty, status, table, time } from '../parts.ts';
import { linkTo } from './links.ts';
import { Portion } from './portion.ts';

/** The tracked files, the most urgent first. The list scrolls inside its card, so its length moves nothing else. */
export class FilesCard {
  private readonly filter = el('input', { type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the files' });
  private readonly body = el('div', { class: 'scroll' });
  readonly element = card('files', 'Tracked files', this.filter, this.body);
  private readonly portion = new Portion('file', 50, 500, () => this.draw());
  private files: FileReport[] = [];

  constructor() {
    this.filter.addEventListener('input', () => this.draw());
  }

  show(files: readonly FileReport[]): void {
    this.files = files.toSorted(byUrgency);
    this.draw();
  }

  private draw(): void {
    const wanted = this.filter.value.trim().normalize('NFC').toLowerCase();
    const matching = this.files.filter((file) =>
      [file.path, file.state, file.reason, file.class, file.flags, signerOf(file)]
        .join('\n')
        .toLowerCase()
        .includes(wanted),
    );
    update(
      this.body,
      matching.length > 0
        ? table(['File', 'State', 'Class', 'Signed'], this.portion.of(matching).map(row))
        : empty(wanted ? 'No file matches.' : 'No file could be judged.'),
      this.portion.more(matching.length),
    );
  }
}

function signerOf({ state, signedBy }: FileReport): string | undefined {
  return state === 'verified' ? signedBy : undefined;
}

export function fileTags(file: FileReport): Child {
  return [el('span', { class: `tag ${file.class}` }, file.class), flagTags(file.flags)];
}

export function flagTags(flags: readonly string[] = []): Child {
  return flags.map((flag) => el('span', { class: 'tag flag', title: describeFlags([flag]) }, flag));
}

function row(file: FileReport): HTMLElement {
  const { path, state, reason, signedAt, local } = file;
  const signer = signerOf(file);
  return el(
    'tr',
    { 'data-key': path, 'data-state': state },
    el('td', { class: 'path' }, linkTo({ file: path }, path), local && el('small', {}, 'this folder only')),
    el('td', {}, status(fileTone(file), state), reason && reason !== 'trail-broken' && el('small', {}, reason)),
    el('td', {}, fileTags(file)),
    el(
      'td',
      { class: 'signed' },
      signer ? [signer, signedAt && el('small', {}, time(signedAt))] : describeUnsigned(file),
    ),
  );
}
