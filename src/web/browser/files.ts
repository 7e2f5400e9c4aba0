import { plural } from '../../base/visible.ts';
import type { FileReport } from '../../report/report.ts';
import { fileTone, type Tone } from '../../report/summary.ts';
import { button, el, fill, whenChanged } from './dom.ts';
import { card, empty, status, table, time } from './parts.ts';

const WORST_FIRST: readonly Tone[] = ['bad', 'unsure', 'warn', 'good'];
const FIRST_ROWS = 8;
const MORE_ROWS = 200;

/** The tracked files, worst first. With `open`, each name is a button. */
export class FilesCard {
  private readonly filter = el('input', { type: 'search', placeholder: 'Filter', 'aria-label': 'Filter the files' });
  private readonly body = el('div');
  readonly element = card('files', 'Tracked files', this.filter, this.body);
  private readonly open?: (file: FileReport) => void;
  private files: FileReport[] = [];
  private rows = FIRST_ROWS;

  constructor(open?: (file: FileReport) => void) {
    this.open = open;
    this.filter.addEventListener('input', () => this.draw());
  }

  readonly show = whenChanged((files: readonly FileReport[]) => {
    const rank = (file: FileReport): number =>
      4 * WORST_FIRST.indexOf(fileTone(file)) + (file.class === 'critical' ? 0 : 2) + Number(file.path[0] === '.');
    this.files = files.toSorted((a, b) => rank(a) - rank(b));
    this.draw();
  });

  private draw(): void {
    const wanted = this.filter.value.trim().normalize('NFC').toLowerCase();
    const matching = this.files.filter((file) =>
      [file.path, file.state, file.reason, file.class, file.signedBy].join('\n').toLowerCase().includes(wanted),
    );
    const rows = matching.slice(0, this.rows).map((file) => this.row(file));
    const hidden = matching.length - rows.length;
    const showMore = (): void => {
      this.rows += MORE_ROWS;
      this.draw();
    };
    fill(
      this.body,
      rows.length > 0
        ? table(['File', 'State', 'Class', 'Signed'], rows)
        : empty(wanted ? 'No file matches.' : 'No file could be judged.'),
      hidden > 0 && button({ class: 'more', 'data-key': 'more' }, showMore, `${plural(hidden, 'more file')}…`),
    );
  }

  private row(file: FileReport): HTMLElement {
    const { open } = this;
    const { path, state, reason, signedBy, signedAt, local } = file;
    return el(
      'tr',
      { 'data-state': state },
      el(
        'td',
        { class: 'path' },
        open ? button({ class: 'link', 'data-key': path, 'aria-haspopup': 'dialog' }, () => open(file), path) : path,
        local && el('small', {}, 'this folder only'),
      ),
      el('td', {}, status(fileTone(file), state), reason && reason !== 'trail-broken' && el('small', {}, reason)),
      el('td', {}, el('span', { class: `tag ${file.class}` }, file.class)),
      el('td', { class: 'signed' }, signedBy ?? 'not signed', signedAt && el('small', {}, time(signedAt))),
    );
  }
}
