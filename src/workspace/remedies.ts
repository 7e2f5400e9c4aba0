/** Writes the commands of a remedy so that they work in the folder that the person's terminal is in. */
import { join, relative, sep } from 'node:path';
import { once } from '../base/collections.ts';
import { MnemaError, systemCode } from '../base/errors.ts';
import { pathArgument } from '../base/visible.ts';
import type { Words } from '../findings/finding.ts';
import { describeFile } from '../report/file-wording.ts';
import type { FileReport } from '../report/report.ts';
import { heldHmacKeys } from './given-secret.ts';
import { projectTrail, relatedTrails } from './related-trails.ts';
import { Workspace } from './workspace.ts';

/**
 * A quoted word, which is left alone; or a program's name at the start of a line, or after a colon, a bracket or `&&`.
 * A command that names its folder by an absolute path is not matched, so a text can pass through twice.
 */
const COMMAND = /(?<= )'(?:'\\''|[^'])*'|(?<=^|: +|\(|&& )(mnema|git) (?=[a-z]|(?<=git )-C (?!'?(?:\/|\\|\w:)))/gm;

/** The words that lead to a command for which the project's secret is needed. */
const BEFORE_SIGNING =
  /^([^:\n]*?)(run)?(?<!member to run)(: +)(?=mnema (?:record|approve|review|undo|audit accept|policy-init)\b)/gm;

type TrailAt = Pick<Workspace, 'root'> & Partial<Pick<Workspace, 'options'>>;

export class Remedies {
  private readonly workspace?: TrailAt;
  private readonly folder: string;

  /** With no workspace, remedies are left as they are, for the trail's own folder. */
  constructor(workspace?: TrailAt, folder: string = process.cwd()) {
    this.workspace = workspace;
    this.folder = folder;
  }

  /** A path of the trail, as one word of a command that then passes through `commands`. */
  path(path: string): string {
    const root = this.workspace?.root;
    return pathArgument(root === undefined || this.detour() ? path : between(this.folder, join(root, path)) || '.');
  }

  /** `mnema`, with what it takes to reach the trail. */
  get mnema(): string {
    return this.detour()?.mnema ?? 'mnema';
  }

  /** Points each command in the text at the trail, if it would not find it by itself. */
  commands(text: string): string {
    const detour = this.detour();
    return detour
      ? text.replace(COMMAND, (match, program?: 'mnema' | 'git') => (program ? `${detour[program]} ` : match))
      : text;
  }

  /** As `commands`. On a machine with no secret, what has to be signed or logged is left to a member. */
  remedy(text: string): string {
    const forThisMachine = text.replace(BEFORE_SIGNING, (all, lead: string, run: string | undefined, colon: string) =>
      this.lacksSecret() ? `${lead}${run ? '' : colon}ask a member to run: ` : all,
    );
    return this.commands(forThisMachine);
  }

  words<Said extends Words>(words: Said): Said {
    return { ...words, remedy: this.remedy(words.remedy) };
  }

  /** Undefined for a file that needs nothing. */
  ofFile(file: FileReport): Words | undefined {
    const root = this.workspace?.root;
    const from = root === undefined || this.detour() ? '' : between(root, this.folder);
    const words = describeFile(file, from, !this.lacksSecret());
    return words && this.words(words);
  }

  /** False also where that cannot be told, as of a trail whose project key is gone. */
  private readonly lacksSecret = once((): boolean => {
    const { workspace } = this;
    try {
      return workspace instanceof Workspace && heldHmacKeys(workspace, workspace.store()).length === 0;
    } catch (error) {
      if (error instanceof MnemaError || systemCode(error)) return false;
      throw error;
    }
  });

  /** How each program reaches the trail. Undefined if it is the nearest one above the person's folder. */
  private readonly detour = once((): Record<'mnema' | 'git', string> | undefined => {
    if (!this.workspace) return undefined;
    const { root, options } = this.workspace;
    const related = relatedTrails(this.folder, options);
    const trail = related.find((it) => it.root === root) ?? projectTrail(root);
    if (trail.kind === 'project' && (this.folder === root || related[0] === trail)) return undefined;
    return { mnema: trail.command, git: `git -C ${pathArgument(root)}` };
  });
}

function between(from: string, to: string): string {
  return relative(from, to).split(sep).join('/');
}
