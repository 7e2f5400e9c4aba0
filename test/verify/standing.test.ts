import { expect, test } from 'vitest';
import { segmentInSubject, segmentSubject } from '../../src/verify/segment.ts';
import { forgeSegment, stolenKeys } from '../support/forge.ts';
import { plainProject } from '../support/world.ts';

test('a wrong number is found in a trail that has no other fault', async () => {
  const shell = plainProject();
  await forgeSegment(shell, stolenKeys(shell), [{ kind: 'note' }], { body: { to: 99 } });
  const { status, output } = shell.run('mnema verify');
  expect([status, output]).toEqual([1, expect.stringContaining('its number does not follow')]);
});

test("an acceptance gives a segment's name back, whatever the name holds", () => {
  for (const name of ['7-0123456789abcdef', 'a:b:c'])
    expect(segmentInSubject(segmentSubject({ name, inspection: { digest: 'ab:missing' } }))).toBe(name);
});
