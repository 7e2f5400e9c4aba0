/** Branches that log, sign, revert and merge edits of one file, in memory. Each edit has a line of its own, so git would merge all cleanly. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Graph, toAfter } from '../../src/chain/graph.ts';
import { Combiner } from '../../src/memory/combine.ts';
import { liveSignatures } from '../../src/memory/history.ts';
import { judgeVersion } from '../../src/memory/judge-version.ts';
import { contentDigest } from '../../src/memory/version.ts';

const PATH = 'MEMORY.md';
const MOST_ACTS = 40;

class Team {
  segments = [];
  signatures = [];
  steps = [];
  contents = new Map();
  edits = 0;
  /** The edits that were logged, and that no signature has taken in. */
  onlyLogged = new Set();
  madeBySigning = new Set();

  /** The version that has these edits. */
  versionOf(edits) {
    const lines = Array.from({ length: MOST_ACTS + 2 }, (_, n) => `${edits.has(n) ? 'Changed' : 'Rule'} ${n}.\n${n}\n`);
    const bytes = Buffer.from(lines.join(''));
    this.contents.set(contentDigest(PATH, bytes), bytes);
    return contentDigest(PATH, bytes);
  }

  seal(branch) {
    const parents = new Graph([...branch.segments]).heads();
    const segment = { root: `${this.segments.length}`, to: toAfter(parents, 1), parents: parents.map((it) => it.root) };
    this.segments.push(segment);
    branch.segments.add(segment);
    return segment.root;
  }

  historyOn({ segments }) {
    const places = new Map([...segments].map(({ root, to }) => [root, to]));
    const held = (entries) =>
      entries.filter((it) => places.has(it.segment)).sort((a, b) => places.get(a.segment) - places.get(b.segment));
    return { signatures: held(this.signatures), steps: held(this.steps), isNormal: true };
  }

  judge(branch, edits = branch.edits) {
    const graph = new Graph([...branch.segments]);
    const combiner = new Combiner(PATH, { kept: (digest) => this.contents.get(digest), changes: () => [] });
    const past = { combine: (sides) => combiner.combine(sides), whereMet: () => [] };
    return judgeVersion(this.historyOn(branch), this.versionOf(edits), (a, b) => graph.reaches(a, b), past);
  }

  log(branch) {
    const [before, { joined }] = [this.versionOf(branch.edits), this.judge(branch)];
    branch.edits.add(++this.edits);
    this.onlyLogged.add(this.edits);
    this.steps.push({ before, after: this.versionOf(branch.edits), joined, segment: this.seal(branch) });
  }

  /** Signs the file as it is, as `record` does after logged writes or a merge. */
  vouch(branch) {
    const replaces = liveSignatures(this.historyOn(branch).signatures).map(({ id }) => id);
    const segment = this.seal(branch);
    for (const edit of branch.edits) this.onlyLogged.delete(edit);
    this.signatures.push({ id: segment, segment, digest: this.versionOf(branch.edits), replaces });
  }

  sign(branch) {
    branch.edits.add(++this.edits);
    this.madeBySigning.add(this.edits);
    this.vouch(branch);
  }

  /** Takes one edit back and signs the rest, as `git revert` and `approve` do. */
  revert(branch, _, pick) {
    const edit = [...branch.edits][pick % branch.edits.size];
    if (!branch.edits.delete(edit)) return;
    branch.reverted.add(edit);
    this.vouch(branch);
  }

  /** A signature does not say which logged edits it took in, so a merge cannot tell that one of them was reverted. */
  needsApproval({ reverted }) {
    return [...reverted].some((edit) => !this.onlyLogged.has(edit) && !this.madeBySigning.has(edit));
  }

  /** The other branch takes this one in, and this one starts again from there. */
  land(branch, other) {
    this.merge(other, branch);
    this.merge(branch, other);
  }

  merge(branch, other) {
    for (const edit of other.edits) branch.edits.add(edit);
    for (const edit of other.reverted) branch.reverted.add(edit);
    for (const edit of branch.reverted) branch.edits.delete(edit);
    for (const segment of other.segments) branch.segments.add(segment);
  }
}

const acts = fc.array(
  fc.tuple(
    fc.constantFrom('log', 'log', 'sign', 'vouch', 'merge', 'land', 'land', 'revert'),
    fc.nat(2),
    fc.nat(2),
    fc.nat(),
  ),
  { maxLength: MOST_ACTS, size: 'max' },
);

test('every clean merge of logged and signed edits is green, and no other line is, nor one that was reverted', () => {
  const holds = (drawn) => {
    const team = new Team();
    const branches = Array.from({ length: 3 }, () => ({ edits: new Set(), reverted: new Set(), segments: new Set() }));
    team.vouch(branches[0]);
    for (const branch of branches) team.merge(branch, branches[0]);
    for (const [act, one, other, pick] of drawn) {
      const branch = branches[one];
      team[act](branch, branches[other], pick);
      if (team.needsApproval(branch)) return;
      expect(team.judge(branch).state).not.toBe('suspect');
      for (const edit of [0, ...branch.reverted])
        expect(team.judge(branch, new Set([edit, ...branch.edits])).state).toBe('suspect');
    }
  };
  fc.assert(fc.property(fc.noBias(acts), holds), { seed: 1, numRuns: Number(process.env.MNEMA_MODEL_SEEDS ?? 300) });
});
