/** Loads what a bundler cannot put into a service's bundle, or what few runs need. */
import { createRequire } from 'node:module';
import { MnemaError, messageOf } from '../base/errors.ts';

export const KEEP_OUT_OF_BUNDLE =
  'If you bundle this program, leave mnema-audit out (esbuild: --external:mnema-audit) and install it beside the bundle';

/** The URL or the path of the running module. A bundler that writes CommonJS leaves `import.meta` empty. */
export function ownLocation(): string {
  return import.meta.url ?? __filename;
}

export function requireDependency<Exports>(name: string): Exports {
  try {
    return createRequire(ownLocation())(name);
  } catch (error) {
    const [reason] = messageOf(error).split('\n');
    throw new MnemaError('not-allowed', `${name} cannot be loaded: ${reason}`, KEEP_OUT_OF_BUNDLE, error);
  }
}
