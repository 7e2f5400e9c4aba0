/** Verifies a bundle off the page's thread, reading the file in pieces. */
import { sha256 } from '@noble/hashes/sha2.js';
import { MnemaError, problemOf } from '../../../base/errors.ts';
import { withWebCrypto } from '../../../crypto/web-crypto.ts';
import type { Words } from '../../../findings/finding.ts';
import { type BundleReport, verifyBundle } from '../../../report/bundle-report.ts';

export interface BundleJob {
  file: Blob;
  trust?: string;
}

export type BundleAnswer = { progress: [done: number, total: number] } | { report: BundleReport } | { failure: Words };

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };
/** The build puts the package's version here. */
declare const VERSION: string;

/** Each read is a slow call to the browser, so the file is kept in pieces of this size, up to a number of them. */
const PIECE = 4 * 1024 * 1024;
const MOST_PIECES = 16;
const PROGRESS_STEP = 250;

function readerOf(file: Blob): (offset: number, length: number) => Uint8Array {
  const pieces = new Map<number, Uint8Array>();
  const read = (offset: number, length: number): Uint8Array => {
    try {
      return new Uint8Array(new FileReaderSync().readAsArrayBuffer(file.slice(offset, offset + length)));
    } catch (error) {
      const message = 'the browser could not read it: it is a folder, or it was moved or changed after you chose it';
      throw new MnemaError('bad-input', message, 'Choose the bundle, which is one file', error);
    }
  };
  return (offset, length) => {
    const start = offset - (offset % PIECE);
    if (offset + length > start + PIECE) return read(offset, length);
    const piece = pieces.get(start) ?? read(start, PIECE);
    pieces.delete(start);
    pieces.set(start, piece);
    for (const oldest of pieces.keys()) if (pieces.size > MOST_PIECES) pieces.delete(oldest);
    return piece.subarray(offset - start, offset - start + length);
  };
}

async function answer({ file, trust }: BundleJob): Promise<BundleAnswer> {
  const verifier = { version: VERSION, now: new Date(), sha256: sha256.create(), run: withWebCrypto };
  const onProgress = (done: number, total: number): void => {
    if (done % PROGRESS_STEP === 0) postMessage({ progress: [done, total] } satisfies BundleAnswer);
  };
  try {
    return { report: await verifyBundle({ size: file.size, read: readerOf(file) }, verifier, { trust, onProgress }) };
  } catch (error) {
    return { failure: problemOf(error, 'Choose the file again') };
  }
}

addEventListener('message', async ({ data }: MessageEvent<BundleJob>) => postMessage(await answer(data)));
