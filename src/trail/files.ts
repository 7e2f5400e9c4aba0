/** What it takes to judge the tracked files of a working folder. */
import { attests } from '../auth/attestation.ts';
import { compareText } from '../base/collections.ts';
import { Ledger } from '../memory/ledger.ts';
import type { Policy } from '../memory/policy.ts';
import type { TrackedPath } from '../memory/scan.ts';
import type { FileEvidence } from '../memory/state.ts';
import { inspect } from '../verify/inspect.ts';
import type { SoundSegment } from '../verify/segment.ts';
import { addSignatures } from '../verify/signed.ts';
import { mayWrite } from './credentials.ts';
import type { Survey } from './survey.ts';
import type { Workspace } from './workspace.ts';

export function folderEvidence(workspace: Workspace, survey: Survey, policy: Policy, ledger: Ledger): FileEvidence {
  const local = localLedger(survey);
  const indexed = workspace.repository?.indexed(local.paths()) ?? new Set<string>();
  const keepsModes = (): boolean =>
    process.platform !== 'win32' && workspace.repository?.config('core.filemode') !== 'false';
  return { policy, ledger, local: { ledger: local, indexed }, keepsModes };
}

export interface LocalSegment extends Pick<SoundSegment, 'name' | 'root' | 'certificate' | 'contents'> {
  bytes: Buffer;
}

/** Local signatures are checked like any other. One that fails vouches for nothing, so its file reads as new. */
export function localSegments({ store, trail, keys }: Survey): LocalSegment[] {
  const { segments } = store.local;
  const names = segments.names();
  const certificates = names.length > 0 ? [...trail.keyring.certificates, ...store.knowledge.certificates()] : [];
  const sound = names.flatMap((name) => {
    const absent = { unreadable: 'missing' } as const;
    const bytes = segments.segment(name);
    const files = { segment: bytes ?? absent, attestation: segments.attestation(name) ?? absent };
    const { attestation, segment, contents } = inspect(files, keys);
    if (!('root' in attestation) || !segment || !('root' in segment) || !contents) return [];
    if (!attests(attestation, segment) || attestation.sort !== 'local' || attestation.project !== store.project)
      return [];
    const certificate = certificates.find((it) => it.key.fingerprint === attestation.key && mayWrite(trail, it));
    return certificate && bytes ? [{ name, bytes, root: segment.root, certificate, contents }] : [];
  });
  return sound.sort((a, b) => compareText(a.contents.span[0], b.contents.span[0]));
}

function localLedger(survey: Survey): Ledger {
  const ledger = new Ledger(() => false);
  for (const segment of localSegments(survey)) addSignatures(ledger, segment);
  for (const [path, before, after] of survey.store.local.steps()) ledger.addStep(path, { before, after });
  return ledger;
}

/** The paths among these that a clone would not have: git ignores them, or they lie outside this folder or its repository. */
export function localPaths({ repository }: Workspace, files: readonly TrackedPath[]): Set<string> {
  const elsewhere = (file: TrackedPath): boolean => file.outside || (file.nested && repository !== undefined);
  const places = (file: TrackedPath): string[] => [file.entry ?? file.path, file.source ?? file.entry ?? file.path];
  const ignored = repository?.ignored([...new Set(files.filter((file) => !elsewhere(file)).flatMap(places))]);
  return new Set(
    files.filter((file) => elsewhere(file) || places(file).some((path) => ignored?.has(path))).map(({ path }) => path),
  );
}
