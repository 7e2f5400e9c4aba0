const KiB = 1024;
const MiB = 1024 * KiB;

/** Every limit on input. docs/configuration.md lists them for users. */
export const LIMITS = {
  segmentBytes: 16 * MiB,
  /** Packed or unpacked. */
  archiveBytes: 32 * MiB,
  /** How many times its own size an archive may unpack to. */
  archiveExpansion: 64,
  /** What a container has acknowledged and not sealed. */
  spoolBytes: 64 * MiB,
  attestationBytes: MiB,
  /** A rotation lists the segments that retired keys keep, so key files can be as large as segments. */
  keyFileBytes: 16 * MiB,
  /** Key files are all held in memory at once. */
  allKeyBytes: 32 * MiB,
  certificateBytes: 8 * KiB,
  /** One event, as a writer appends it. */
  eventBytes: 256 * KiB,
  jsonDepth: 500,
  /** Objects and arrays in one JSON text. An empty one takes twenty times its length in memory. */
  jsonContainers: 500_000,
  settingsBytes: 256 * KiB,
  trackedFileBytes: 64 * MiB,
  /** One version of a file, for diff and blame. */
  comparedBytes: 8 * MiB,
  comparedLines: 200_000,
  patterns: 2000,
  patternLength: 512,
  /** What all patterns together may cost to match; a simple one costs 1. */
  patternCost: 20_000,
  /** Folders below one another, and characters in the name of a file. */
  pathDepth: 100,
  nameLength: 255,
  /** Entries that one scan visits through symbolic links to folders. */
  entriesBeyondLinks: 100_000,
  envelopeBytes: MiB,
  ingestLineBytes: MiB,
  ingestFieldCharacters: 4096,
  /** What is kept of a payload. Even as JSON escapes it fits into an event. */
  payloadCharacters: 32 * KiB,
  redactPatterns: 100,
  /** Files, links and the folders that their paths imply. */
  bundleEntries: 200_000,
  bundleLinks: 2000,
  /** The line that describes one entry of a bundle, and all those lines together. */
  bundleLineBytes: 4 * KiB,
  bundleIndexBytes: 16 * MiB,
  bundlePathDepth: 64,
  anchorProviders: 16,
  /** An anchor's statement, a receipt, a file of certificates, or a provider's reply over HTTP. */
  receiptBytes: 128 * KiB,
  /** What one fetch from a witness or a remote may bring. */
  fetchBytes: 64 * MiB,
  witnessCommits: 100_000,
  networkSeconds: 20,
  /** How much later than its anchor an event may be dated. A Bitcoin block's time alone can be two hours off. */
  clockAllowanceHours: 3,
  signerRequestBytes: 32 * MiB,
  signerEvidenceFiles: 10_000,
  /** A caller that has been quiet may send two seconds' worth at once. */
  signerRequestsPerSecond: 100,
  /** How far the time of a request may be from the signer's clock. */
  signerClockSeconds: 60,
  /** What a person is asked to read at once, how many questions may wait, and how long each does. */
  signerQuestionLines: 5000,
  signerQuestionBytes: MiB,
  signerQuestions: 8,
  signerAnswerSeconds: 600,
  hookPayloadBytes: 64 * MiB,
  hostSettingsBytes: MiB,
  /** Files, and findings, in one call of the webhook. */
  webhookItems: 100,
} as const;

export function formatBytes(bytes: number): string {
  return bytes >= MiB ? `${bytes / MiB} MiB` : `${bytes / KiB} KiB`;
}
