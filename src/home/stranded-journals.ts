/** Finds pending events whose working folder is gone: a worktree that was removed, or a folder that was moved by copying. */
import fs from 'node:fs';
import { basename } from 'node:path';
import { hasEvents, type Journal } from './journal.ts';
import { knownPlaces } from './known-folders.ts';
import { journalIn, type ProjectStore } from './project-store.ts';

export interface StrandedJournal {
  /** Where its working folder was. */
  path: string;
  stateFolder: string;
  journal: Journal;
}

export function strandedJournals(store: ProjectStore): StrandedJournal[] {
  const waiting = store.otherStateFolders().filter((state) => journalIn(state).batches().some(hasEvents));
  if (waiting.length === 0) return [];
  const paths = new Map(knownPlaces(store.home).map(({ id, path }) => [id, path]));
  return waiting.flatMap((stateFolder) => {
    const path = paths.get(basename(stateFolder));
    return path === undefined || fs.existsSync(path) ? [] : [{ path, stateFolder, journal: journalIn(stateFolder) }];
  });
}
