declare module 'fs-native-extensions' {
  /** Takes an exclusive lock on the whole file, unless another open file holds one. Closing lets it go. */
  export function tryLock(fd: number): boolean;
  export function unlock(fd: number): void;
}
