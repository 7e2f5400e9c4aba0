/** The native part of file locks. The command's build replaces this file with a quicker way to the same code. */
import { requireDependency } from './dependencies.ts';

export interface LockAddon {
  tryLock(fd: number): boolean;
  unlock(fd: number): void;
}

export function loadLockAddon(): LockAddon {
  return requireDependency('fs-native-extensions');
}
