/** What a change is not to blame for: the drift that its base has too. */
import { type FileState, isDrift } from '../memory/state.ts';
import { type Outcome, type Verdict, verdictOf } from './outcome.ts';

export interface AgainstBase {
  /** The files that are drift in the base too, at the same version and for the same reason. */
  inherited: ReadonlySet<string>;
  /** The verdict with those left out. Findings are never inherited. */
  verdict: Verdict;
}

/**
 * `base` is judged by its own trail alone, so nothing in the change can make it look worse than it is.
 * With no trail there, a trail in doubt or another project's, nothing is inherited.
 */
export function againstBase(change: Outcome, base: Outcome | undefined): AgainstBase {
  const isSameProject = base?.trail !== undefined && base.trail.keyring.project.id === change.trail?.keyring.project.id;
  const before = new Map((isSameProject ? base.files : []).filter(isDrift).map((file) => [file.path, file]));
  const inherited = new Set(
    change.files.filter((file) => isDrift(file) && isSameDrift(file, before.get(file.path))).map(({ path }) => path),
  );
  const added = change.files.filter(({ path }) => !inherited.has(path));
  return { inherited, verdict: verdictOf({ findings: change.findings, files: added }) };
}

/** A version says nothing of a file that could not be read, or of the second of two that share a name. */
function isSameDrift(file: FileState, before: FileState | undefined): boolean {
  if (!before || file.version === undefined || file.reason === 'collision') return false;
  const keyOf = ({ version, state, reason, attributes }: FileState): string =>
    JSON.stringify([version, state, reason, attributes]);
  return keyOf(file) === keyOf(before);
}
