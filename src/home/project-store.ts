import { dirname } from 'node:path';
import { once } from '../base/collections.ts';
import { listFolder } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { pathIn } from '../disk/path-in.ts';
import { InspectionCache } from './cache/segments.ts';
import { ContentStore } from './file-contents.ts';
import { projectHome } from './home.ts';
import { Journal } from './journal.ts';
import type { Place } from './known-folders.ts';
import { KnowledgeStore } from './known-keys.ts';
import { LocalFiles } from './local-signatures.ts';
import { PayloadStore } from './payloads.ts';
import { LoosePins } from './pins.ts';
import { SealedBatches } from './sealed-batches.ts';
import { SegmentCopies } from './sealed-segments.ts';
import { ProjectSecrets } from './secrets.ts';

export const SEAL_LOCK = 'seal.lock';

export function journalIn(stateFolder: string): Journal {
  return new Journal(pathIn(stateFolder, 'journal'));
}

/** All that the machine's home holds for one project, as seen from one working folder. */
export class ProjectStore {
  readonly home: string;
  readonly project: string;
  readonly folder: string;
  readonly secrets: ProjectSecrets;
  readonly knowledge: KnowledgeStore;
  /** The segments that were sealed on this machine. */
  readonly copies: SegmentCopies;
  readonly sealedBatches: SealedBatches;
  readonly content: ContentStore;
  readonly payloads: PayloadStore;
  readonly cache: () => InspectionCache;

  /** The part that is the working folder's alone. */
  readonly stateFolder: string;
  readonly journal: Journal;
  readonly loosePins: LoosePins;
  readonly local: LocalFiles;

  constructor(home: string, project: string, place: Place) {
    this.home = home;
    this.project = project;
    this.folder = projectHome(home, project);
    this.secrets = new ProjectSecrets(home, project);
    this.knowledge = new KnowledgeStore(this.folder);
    this.copies = new SegmentCopies(pathIn(this.folder, 'segments'));
    this.sealedBatches = new SealedBatches(this.folder);
    this.content = new ContentStore(this.folder);
    this.payloads = new PayloadStore(this.folder);
    this.cache = once(() => new InspectionCache(this.folder));
    this.stateFolder = pathIn(this.folder, 'folders', place.id);
    this.journal = journalIn(this.stateFolder);
    this.loosePins = new LoosePins(this.stateFolder, place.inode);
    this.local = new LocalFiles(this.stateFolder);
  }

  /** The lines of every segment and batch that this machine wrote, on any branch or in any folder, but for these names. */
  *otherRuns(known: ReadonlySet<string>): Generator<Buffer> {
    const others = this.otherStateFolders();
    for (const copies of [this.copies, this.local.segments, ...others.map((state) => new LocalFiles(state).segments)])
      for (const name of copies.names()) if (!known.has(name)) yield copies.segment(name) ?? Buffer.alloc(0);
    for (const journal of others.map(journalIn)) for (const batch of journal.batches()) yield journal.read(batch);
  }

  /** The state folders of the project's other working folders on this machine, present or gone. */
  otherStateFolders(): string[] {
    const parent = dirname(this.stateFolder);
    return listFolder(parent)
      .map((place) => pathIn(parent, place))
      .filter((state) => state !== this.stateFolder);
  }

  /** Held from choosing a segment's parents until it is in the folder. Taken before `folderLock`. */
  sealLock(): Lock {
    return new Lock(pathIn(this.stateFolder, SEAL_LOCK));
  }

  withoutSealLock<Value>(wait: () => Promise<Value>): Promise<Value> {
    return Lock.without(pathIn(this.stateFolder, SEAL_LOCK), wait);
  }

  /** Held to add files to the trail, and to look at the trail, the journal and the pins at one moment. */
  folderLock(): Lock {
    return new Lock(pathIn(this.stateFolder, 'folder.lock'));
  }
}
