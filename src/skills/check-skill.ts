/** Whether one skill's folder is what its publisher shipped. */
import { sha256 } from '#crypto';
import { formatBytes } from '../base/limits.ts';
import { listSome } from '../base/list-some.ts';
import { childPath, isUnreadable, type Tree } from '../base/tree.ts';
import { plural } from '../base/visible.ts';
import { canonicalContent } from '../memory/version.ts';
import { SIGNATURE_FILE, SKILL_LIMITS } from './constants.ts';
import { parseSignatureFile } from './signature-file.ts';
import type { TrustedPublishers } from './signer-identity.ts';
import { compareSkill, listSkill, type SkillComparison } from './skill-files.ts';

export interface SkillCheck {
  /**
   * `published`: a trusted publisher signed exactly these files. `bad`: the signature is invalid, or files differ from
   * it. `untrusted`: nothing that is trusted vouches for the signer. `unknown`: it cannot be judged.
   */
  state: 'published' | 'bad' | 'untrusted' | 'unknown' | 'unsigned';
  /** Why it is not `published`. */
  problem?: string;
  /** Both are set if a trusted publisher made the signature, even where files differ from it. */
  publisher?: string;
  signer?: string;
  /** It is `untrusted`, and has no certificate that a root could vouch for. */
  bareKey?: true;
  /** It is `unknown` only because a trusted publisher's certificate is not valid at this time. */
  outOfDate?: true;
  /** Set if the signature's list of files could be read. */
  files?: SkillComparison;
}

/** What honest use does to a skill in a working folder. The format itself allows none of it. */
export interface Allowances {
  /** Git converts the line endings of text. */
  lineEndings?: boolean;
  /** Tools leave caches. Such a file is not covered, where it would be extra. */
  isCache?: (name: string) => boolean;
}

/** `folder` is a path that `tree.list` takes. */
export async function checkSkill(
  tree: Tree,
  folder: string,
  publishers: TrustedPublishers,
  { lineEndings, isCache = () => false }: Allowances = {},
): Promise<SkillCheck> {
  const [[, content] = []] = tree.read([childPath(folder, SIGNATURE_FILE)], SKILL_LIMITS.signatureBytes);
  if (!content || isUnreadable(content)) return unreadableSignature(content?.unreadable);
  const ownDigest = sha256(canonicalContent(SIGNATURE_FILE, content.bytes));
  const file = parseSignatureFile(content.bytes);
  if ('problem' in file) return file;
  const signer = await publishers.identify(file);
  if (signer.state === 'bad') return signer;

  const entries = listSkill(tree, folder);
  if (!entries) return { state: 'unknown', problem: `it has over ${plural(SKILL_LIMITS.entries, 'file')}` };
  const files = compareSkill(tree, folder, entries, file.manifest);
  files.unchanged.set(SIGNATURE_FILE, ownDigest);
  if (!lineEndings) files.changed.push(...files.converted);
  files.notCovered.push(...files.extra.filter(isCache));
  files.extra = files.extra.filter((name) => !isCache(name));
  const { publisher, signer: name } = signer.state === 'published' ? signer : {};
  const faults = (['changed', 'missing', 'extra'] as const).filter((fault) => files[fault].length > 0);
  if (faults.length > 0) {
    const problem = faults.map((fault) => `${fault}: ${listSome(files[fault])}`).join('; ');
    return { state: 'bad', problem, publisher, signer: name, files };
  }
  if ((signer.state === 'published' || 'outOfDate' in signer) && files.unreadable.length > 0)
    return {
      state: 'unknown',
      problem: `${listSome(files.unreadable)} could not be read`,
      publisher,
      signer: name,
      files,
    };
  return { ...signer, files };
}

function unreadableSignature(why = 'missing'): SkillCheck {
  if (why === 'missing') return { state: 'unsigned', problem: `it has no ${SIGNATURE_FILE}` };
  const limit = `is larger than ${formatBytes(SKILL_LIMITS.signatureBytes)}`;
  return {
    state: 'unknown',
    problem: `${SIGNATURE_FILE} ${why === 'too-large' ? limit : 'could not be read as a file'}`,
  };
}
