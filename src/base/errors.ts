export type ErrorCode =
  | 'usage'
  | 'bad-input'
  | 'limit'
  | 'no-trail'
  | 'trail-exists'
  | 'no-secret'
  | 'stale-secret'
  | 'not-allowed'
  | 'busy'
  | 'git'
  | 'signer'
  | 'declined'
  | 'broken-trail'
  | 'unchecked';

/** Something that the user can mend. What a verification finds is returned as data, never thrown. */
export class MnemaError extends Error {
  override readonly name = 'MnemaError';
  readonly code: ErrorCode;
  /** What to do next. */
  readonly remedy: string;

  constructor(code: ErrorCode, message: string, remedy: string, cause?: unknown) {
    super(message, { cause });
    this.code = code;
    this.remedy = remedy;
  }
}

/** The `ENOENT`-style code of an operating system error. */
export function systemCode(error: unknown): string | undefined {
  return error instanceof Error && 'syscall' in error && 'code' in error ? String(error.code) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What went wrong and what to do, for a page. `otherwise` is the remedy for an error that brings none. */
export function problemOf(error: unknown, otherwise: string): { message: string; remedy: string } {
  return { message: messageOf(error), remedy: error instanceof MnemaError ? error.remedy : otherwise };
}

/** An empty name is usually a shell variable that was not set, and must not stand for every file. */
export function emptyPath(): MnemaError {
  return new MnemaError('usage', 'a path is empty', 'Name a file or a folder, or leave the path out');
}
