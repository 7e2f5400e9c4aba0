/** What stands beside the verdict and does not change it: tests, publishers and related trails. */

import type { Tone } from '../../../report/summary.ts';
import { describeTest, testTone } from '../../../report/test-wording.ts';
import type { Snapshot } from '../../api.ts';
import { type Child, el, update } from '../dom.ts';
import { card, problem } from '../parts.ts';
import { addressOf, ask, isFailure, refresher } from './client.ts';
import { failureList } from './findings.ts';

const TRAIL_KINDS = { project: 'Project', memory: 'Auto memory', user: 'Your own files' };

export function relatedLinks({ related }: Snapshot): Child {
  const links = related.map(({ root, kind }) =>
    el(
      'a',
      { class: 'link', href: addressOf(root), title: root, 'data-key': root },
      TRAIL_KINDS[kind],
      kind === 'project' && ` ${root.split('/').at(-1)}`,
    ),
  );
  return links.length > 0 && [el('span', { class: 'muted' }, 'Related trails:'), links];
}

function listCard(id: string, title: string, lines: readonly [Tone, string][]): Child {
  const items = lines.map(([tone, text]) => problem(tone, text, el('p', {}, text)));
  return items.length > 0 && card(id, title, undefined, el('ul', { class: 'problems scroll', tabindex: 0 }, items));
}

export function testsCard({ report }: Snapshot): Child {
  return listCard(
    'tests',
    'Tests',
    report.tests.map((test) => [testTone(test), describeTest(test)]),
  );
}

export class PublishersCard {
  readonly element = el('div', { class: 'stack' });

  readonly refresh = refresher(async () => {
    const answer = await ask('publishers');
    const title = 'Published skills';
    update(
      this.element,
      isFailure(answer)
        ? card('publishers', title, undefined, failureList(answer))
        : listCard(
            'publishers',
            title,
            answer.skills.map(({ folder, text, tone }) => [tone, `${folder}: ${text}`]),
          ),
    );
    return answer;
  });
}
