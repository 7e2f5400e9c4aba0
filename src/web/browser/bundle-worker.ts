/** Verifies a bundle off the page's thread, reading the file in pieces. */
import { problemOf } from '../../base/errors.ts';
import type { Words } from '../../findings/finding.ts';
import { type BundleReport, verifyBundle } from '../../report/bundle-report.ts';

export interface BundleJob {
  file: Blob;
  trust?: string;
}

export type BundleAnswer = { progress: [done: number, total: number] } | { report: BundleReport } | { failure: Words };

declare const FileReaderSync: new () => { readAsArrayBuffer(blob: Blob): ArrayBuffer };

/** A read costs about the same up to this size, so small files come out of one. */
const WINDOW = 64 * 1024;

function verify({ file, trust }: BundleJob): BundleAnswer {
  const reader = new FileReaderSync();
  let start = 0;
  let window = new Uint8Array();
  const read = (offset: number, length: number): Uint8Array => {
    if (offset < start || offset + length > start + window.length) {
      start = offset;
      window = new Uint8Array(reader.readAsArrayBuffer(file.slice(start, start + Math.max(length, WINDOW))));
    }
    return window.subarray(offset - start, offset - start + length);
  };
  const onProgress = (done: number, total: number): void =>
    postMessage({ progress: [done, total] } satisfies BundleAnswer);
  try {
    return { report: verifyBundle({ size: file.size, read }, { trust, onProgress }) };
  } catch (error) {
    return { failure: problemOf(error, 'Choose the file again') };
  }
}

addEventListener('message', ({ data }: MessageEvent<BundleJob>) => postMessage(verify(data)));
