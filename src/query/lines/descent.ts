/** Picks one line of descent through a lineage: the steps that led to a version, by way of certain changes. */
import type { Generation, Lineage, LineageChange } from './lineage.ts';

/** One generation, and the parent that the line of descent takes it from. */
export interface Descent<Cause> {
  parent: Generation<Cause>;
  child: Generation<Cause>;
}

/**
 * The steps to `tip` that pass the most `targets`, from the first of those on. They start earlier where a
 * later step takes out an earlier one, and are none if `tip` owes nothing to any target.
 */
export function descentTo<Cause extends LineageChange>(
  lineage: Lineage<Cause>,
  tip: Generation<Cause>,
  targets: ReadonlySet<Generation<Cause>>,
): Descent<Cause>[] {
  const undone = new Set(lineage.generations.flatMap((generation) => generation.undone));
  const best = new Map<Generation<Cause>, { passed: number; parent?: Generation<Cause> }>();
  for (const generation of lineage.generations) {
    const passedBy = (parent?: Generation<Cause>): number => (parent && best.get(parent)?.passed) ?? 0;
    const parents = targets.has(generation) || undone.has(generation) ? [generation.previous] : sourcesOf(generation);
    const parent = parents.reduce((a, b) => (passedBy(b) > passedBy(a) ? b : a), parents[0]);
    best.set(generation, { passed: passedBy(parent) + Number(targets.has(generation)), parent });
  }

  const steps: Descent<Cause>[] = [];
  let earliest = tip.order + 1;
  for (
    let child = tip, known = best.get(child);
    known?.parent && (known.passed > 0 || child.order >= earliest);
    known = best.get(child)
  ) {
    steps.push({ parent: known.parent, child });
    earliest = child.undone.reduce((least, { order }) => Math.min(least, order), earliest);
    child = known.parent;
  }
  return steps.reverse();
}

/** The parents that a generation's content can be said to come from. */
function sourcesOf<Cause extends LineageChange>({
  path,
  version,
  cause,
  parents,
  previous,
}: Generation<Cause>): Generation<Cause>[] {
  const renamed = parents.filter((parent) => parent.path !== path && parent.path === cause?.renamedFrom?.path);
  if (renamed.length > 0) return renamed;
  if (cause?.undoes && previous) return [previous];
  // A signature of a logged version, or a restore of an earlier one, changes no line.
  const same = parents.filter((parent) => parent.version === version);
  return same.length > 0 ? same : parents;
}
