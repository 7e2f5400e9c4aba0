import { utf8 } from './bytes.ts';

/** One line of someone else's text, made safe to show: what is hidden becomes `<U+XXXX>`. Tabs stay. */
export function visible(text: string): string {
  if (/^[ -~]*$/.test(text)) return text;
  // Controls, format characters (zero-width, direction, tags), line separators and other invisibles.
  const hidden = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
  return text.replace(hidden, (char) =>
    char === '\t' ? char : `<U+${(char.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}

/** Someone else's text as one word of a POSIX shell command, which can be shown and copied whatever it hides. */
export function shellWord(text: string): string {
  if (/^[\w@%+=:,./-]+$/.test(text)) return text;
  if (visible(text) === text && !/[^\S ]/.test(text)) return `'${text.replaceAll("'", "'\\''")}'`;
  const octal = (byte: number): string => `\\${byte.toString(8).padStart(3, '0')}`;
  const escaped = text.replace(/[^ -~]|[%\\'!]|^-/gu, (char) => Array.from(utf8(char), octal).join(''));
  return `"$(printf '${escaped}')"`;
}

/** A path as an argument that no option parser takes for a flag, and git not for a pathspec's magic. */
export function pathArgument(path: string): string {
  return shellWord(/^[-:]/.test(path) ? `./${path}` : path);
}

export function plural(count: number, noun: string): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${noun}${count === 1 ? '' : 's'}`;
}
