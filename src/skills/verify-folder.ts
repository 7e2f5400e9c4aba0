/** Checks one skill on disk, with no trail and no network. */
import { DiskTree } from '../disk/disk-tree.ts';
import type { Publisher } from '../memory/config.ts';
import { checkSkill, type SkillCheck } from './check-skill.ts';
import { TrustedPublishers } from './signer-identity.ts';

/** `folder` is a real path. Every byte must be as signed, as the format requires. */
export function verifySkillFolder(folder: string, publishers: readonly Publisher[], at: Date): Promise<SkillCheck> {
  return checkSkill(new DiskTree(folder), '', new TrustedPublishers(publishers, at));
}
