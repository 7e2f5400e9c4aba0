/** What a signature holds beside a file's path: its version, its references, and the forms that git gives it. */
import { once } from '../base/collections.ts';
import { MnemaError } from '../base/errors.ts';
import { LIMITS } from '../base/limits.ts';
import type { SignData } from '../chain/sign-data.ts';
import type { CheckedTrail } from '../check/check.ts';
import { stashedPaths } from '../git/history.ts';
import { convertedPaths, storedForms } from '../git/stored-forms.ts';
import type { FoundFiles } from '../memory/find-files.ts';
import type { References } from '../memory/loaded/references.ts';
import { type FoundFile, readTracked } from '../memory/scan.ts';
import { type FileState, hasStashedSignature } from '../memory/state.ts';
import { contentDigest, formatVersion, isScript, isTextWithCr, parseVersion } from '../memory/version.ts';
import { stashedWorkOf } from '../observe/stashed-writes.ts';
import { editedSinceLogged } from '../query/hand-edits.ts';
import type { Workspace } from '../workspace/workspace.ts';

export type SignatureDetails = Omit<SignData, 'path' | 'replaces' | 'text' | 'message' | 'unattended'>;

/** A longer list is left out of the signature, and verifiers then parse the file. */
const LONGEST_LIST = LIMITS.eventBytes / 32;

export class DetailsOfSignatures {
  private readonly workspace: Workspace;
  private readonly basis: CheckedTrail;
  private readonly found: FoundFiles;
  private readonly converted: () => Set<string>;
  private readonly stashed: () => Set<string>;

  /** `changed` are the files that may be signed at a new version. Git is asked about them all at once. */
  constructor(workspace: Workspace, basis: CheckedTrail, found: FoundFiles, changed: readonly FileState[]) {
    const { repository } = workspace;
    this.workspace = workspace;
    this.basis = basis;
    this.found = found;
    const sources = changed.flatMap(({ found: file }) =>
      file?.source && !file.outside && !file.nested ? file.source : [],
    );
    this.stashed = once(() => (repository ? stashedPaths(repository) : new Set()));
    this.converted = once(() => (repository && basis.folder ? convertedPaths(repository, sources) : new Set()));
  }

  of(file: FileState, local: boolean): SignatureDetails {
    const details = { digest: file.version ?? null, ...this.listOf(file) };
    if (local || !file.found) return details;
    const same = file.state === 'verified' && !hasStashedSignature(file) ? file.live.at(-1) : undefined;
    if (same && !file.local)
      return { ...details, attributes: same.attributes, stored: same.stored, checkout: same.checkout };
    if (file.attributes && !this.basis.folder) {
      throw new MnemaError(
        'not-allowed',
        `nothing was signed: git converts ${file.path} at checkout (${file.attributes.join(', ')}), so a commit does not show what an agent would read`,
        'Check the branch out, and sign it there',
      );
    }
    const edited = editedSinceLogged(this.basis.store, file);
    return {
      ...details,
      attributes: file.attributes,
      ...this.formsOf(file.found, details.digest, file.attributes !== undefined),
      edited,
      stashed: this.stashedVersionsOf(file, file.found.source ?? file.path),
    };
  }

  private stashedVersionsOf(file: FileState, source: string): SignData['stashed'] {
    const versions = stashedWorkOf(this.basis, file, () => this.stashed().has(source))?.versions() ?? [];
    return versions.length > 0 ? versions : undefined;
  }

  /** Whether the file refers to others, and its signature does not say so. */
  lacksList(file: FileState): boolean {
    const list = this.listOf(file);
    const kinds = ['imports', 'runs', 'includes'] as const;
    return kinds.some((kind) => list[kind]?.length && file.live.some((signature) => !signature[kind]));
  }

  private listOf({ path }: FileState): References {
    const { imports, runs, includes } = this.found.references.get(path) ?? {};
    const list = { imports, runs, includes };
    return JSON.stringify(list).length <= LONGEST_LIST ? list : {};
  }

  /** They are made from the very bytes that were judged. */
  private formsOf(
    file: FoundFile,
    signed: string | null,
    hasAttributes: boolean,
  ): Pick<SignData, 'stored' | 'checkout'> {
    const { repository, tree } = this.workspace;
    const { path, source, version } = file;
    if (!repository || !this.basis.folder || source === undefined || version === undefined) return {};
    let forms = {};
    readTracked(tree, [file], (now, bytes) => {
      const isConverted =
        hasAttributes || this.converted().has(source) || (isScript(path, bytes) && isTextWithCr(bytes));
      if (!isConverted || now.version !== version) return;
      const versionOf = (content: Uint8Array): string =>
        formatVersion({ ...parseVersion(version), digest: contentDigest(path, content) });
      const bytesOf = storedForms(repository, source, bytes);
      const [stored, checkout] = [versionOf(bytesOf.stored), versionOf(bytesOf.checkout)];
      forms = {
        stored: stored === signed ? undefined : stored,
        checkout: [signed, stored].includes(checkout) ? undefined : checkout,
      };
    });
    return forms;
  }
}
