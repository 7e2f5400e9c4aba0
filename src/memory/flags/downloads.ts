/** Finds commands that hand a download to an interpreter. */
import type { Find } from './flags.ts';

const FETCH = 'curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|downloadstring|urlopen|requests\\.get|fetch';
const SHELL = '(?:ba|z|da|k|fi|c|tc|a)?sh';
const INTERPRETER = `${SHELL}|python[\\d.]{0,5}|node|deno|bun|perl|ruby|php|pwsh|powershell|osascript|iex|invoke-expression`;
/** `sudo -E`, `sudo -u root`, `env A=b` and the folder of a program. */
const LAUNCHER = '(?:(?:sudo|env|doas|busybox|-u \\w{1,32}|-\\w{1,9}|\\w{1,40}=\\S{0,80})\\s+){0,6}(?:/[\\w/]{0,30}/)?';

/** The patterns below are tried only near one of these, and on each stretch of text once. */
const DOWNLOAD = new RegExp(`\\b(?:(?:${FETCH})(?:\\.exe)?(?=\\(|[ \\t]+[^\\s|])|run(?= [^\\n]{0,40}https?://))`, 'gi');
/** An interpreter with no program of its own runs its input. With one, as in `| python -m json.tool`, the input is data. */
const PIPED = new RegExp(
  `(?<!\\|)\\|&?\\s*${LAUNCHER}(?:${SHELL}(?![\\w.-])(?! +(?:-c|[\\w./-]{1,80}\\.sh)\\b)|(?:${INTERPRETER})(?![\\w-]|\\.\\w)` +
    '(?! +(?:-[a-z]{0,3}[cemnpr]\\b(?!.{0,60}\\b(?:exec|eval)\\b)|[\\w./-]{1,80}\\.\\w)))',
  'i',
);
/** `| xargs -0 sh -c` and `| xargs -I{} sh -c "{}"`: the input is the whole program. */
const THROUGH_XARGS = new RegExp(
  `\\|\\s*${LAUNCHER}xargs +(?:\\S{1,20} +){0,6}?(?:${INTERPRETER}) +-[a-z]{0,3}[ce](?: +["']?(?:\\{\\}|[%@])["']?)? *(?:$|[\\n\\r\`;&|)])`,
  'i',
);
/** `bash <(curl …)`, `sh -c "$(curl …)"`, `iex (iwr …)` and `exec(urlopen(…).read())`. */
const SUBSTITUTED = new RegExp(
  `(?:\\b(?:${INTERPRETER}|eval|source)|(?<![^\\s\`])\\.(?= <))(?: +-\\w{1,9}){0,3} +(?:<{1,3} ?)?["']?[$<]\\( ?(?:${FETCH})\\b` +
    `|(?:\\beval|\\b(?:${INTERPRETER}) +-\\w{1,9}) +["']?\`(?:curl|wget)\\b` +
    `|(?<![.\\w])(?:iex|invoke-expression|exec|eval|scriptblock\\]::create) ?\\([^\\n;]{0,60}\\b(?:${FETCH})\\b` +
    '|\\b(?:deno|uv|pipx) run (?:-[\\w=-]{1,30} ){0,4}https?://',
  'i',
);
const RUNS_FILE = new RegExp(
  `(?:&&|;|\\n)[ \\t]*${LAUNCHER}(?:(?:${INTERPRETER}|source) +(?:-\\w{1,9} +){0,2}|(?=\\.?/))(?:[\\w.~$-]{0,40}/){0,6}([\\w.-]{1,80})`,
  'gi',
);
/** A saved file counts as run if that happens within so many characters. */
const SOON = 200;

export function* runDownloadsIn(text: string): Generator<Find> {
  let end = 0;
  for (const { index } of text.matchAll(DOWNLOAD)) {
    if (index < end) continue;
    const start = text.lastIndexOf('\n', index) + 1;
    end = endOfCommand(text, index);
    const command = text.slice(index, end);
    const line = text.slice(start, end);
    // Compiling one of these patterns takes longer than reading a large file, so each waits for a line that needs it.
    const isPiped =
      command.includes('|') && (PIPED.test(command) || (command.includes('xargs') && THROUGH_XARGS.test(command)));
    if (
      isPiped ||
      (/[(<]|["' ]`|run /i.test(line) && SUBSTITUTED.test(line)) ||
      runsSaved(command, text.slice(end, end + SOON))
    )
      yield [start, end];
  }
}

/** How far a change can alter which downloads are flagged: a boundary between lines, sought from `from` in this direction. */
export function endOfReach(lines: readonly string[], from: number, direction: 1 | -1): number {
  const goesOn = (boundary: number): boolean => /[\\|]$/.test(lines[boundary - 1]?.trimEnd() ?? '');
  let [boundary, passed] = [from, 0];
  while (direction < 0 ? boundary > 0 : boundary < lines.length) {
    if (passed > SOON && !goesOn(boundary)) break;
    // The reach is counted from the end of the command that holds the change, which is its first line at the earliest.
    const isOwnCommand = direction > 0 && passed === 0 && (boundary === from || goesOn(boundary));
    if (!isOwnCommand) passed += lines[direction < 0 ? boundary - 1 : boundary]?.length ?? 0;
    boundary += direction;
  }
  return boundary;
}

/** Where a command ends. A line that ends in a backslash or a pipe goes on, unless it is a row of a table. */
function endOfCommand(text: string, from: number): number {
  for (let at = from; ; ) {
    const end = text.indexOf('\n', at);
    if (end === -1) return text.length;
    const line = text.slice(text.lastIndexOf('\n', end - 1) + 1, end).trim();
    if (!line.endsWith('\\') && (!line.endsWith('|') || line.startsWith('|'))) return end;
    at = end + 1;
  }
}

/** `curl -o install.sh … && sh install.sh`: a file is run whose name the download has, as its output or its address's end. */
function runsSaved(command: string, following: string): boolean {
  if (!/^(?:wget|(?:curl|i).*(?: -\w*o| --(?:output|remote-name)|>))/is.test(command)) return false;
  const [download = ''] = command.split(/&&|;/, 1);
  const names = new Set(download.split(/[\s/'"=>]+/));
  const rest = command.slice(download.length) + following;
  return [...rest.matchAll(RUNS_FILE)].some(([, name = '']) => !name.startsWith('-') && names.has(name));
}
