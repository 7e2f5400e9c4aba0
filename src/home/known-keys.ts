/** What a machine remembers of a project's keys, whichever branch it learnt it on. Files are only added. */
import fs from 'node:fs';
import { type Certificate, openCertificate } from '../auth/certificate.ts';
import { type Project, parseProject } from '../auth/project.ts';
import { openRotation, type Rotation } from '../auth/rotation.ts';
import { listFolder, readState, readText, writeFile } from '../disk/atomic-file.ts';
import { pathIn } from '../disk/path-in.ts';
import { Revocation } from '../verify/revocation.ts';
import type { Knowledge } from '../verify/trail.ts';

export class KnowledgeStore {
  private readonly folder: string;

  constructor(projectFolder: string) {
    this.folder = pathIn(projectFolder, 'known');
  }

  read(): Knowledge {
    return {
      rotations: this.paths('.rotation').flatMap((path) => openRotation(readText(path) ?? '') ?? []),
      revocations: this.paths('.revocation').flatMap((path) => readState(path, Revocation) ?? []),
      chosen: (readText(pathIn(this.folder, 'chosen')) ?? '').split('\n').filter(Boolean),
    };
  }

  project(): Project | undefined {
    return parseProject(readText(pathIn(this.folder, 'project.pub')) ?? '');
  }

  /** Those that this machine holds or has issued. */
  certificates(): Certificate[] {
    return this.paths('.cert').flatMap((path) => openCertificate(readText(path) ?? '') ?? []);
  }

  addProject(project: Project): void {
    this.add('project.pub', project.text);
  }

  addCertificate(certificate: Certificate): void {
    this.add(`${certificate.id}.cert`, certificate.text);
  }

  addRotation(rotation: Rotation): void {
    this.add(`${rotation.id}.rotation`, rotation.text);
  }

  addRevocation(revocation: Revocation): void {
    this.add(`${revocation.segment}-${revocation.key}.revocation`, JSON.stringify(revocation));
  }

  /** Trusts a rotation by name, in place of its rivals. */
  choose(id: string, rivals: readonly string[]): void {
    const kept = this.read().chosen.filter((other) => other !== id && !rivals.includes(other));
    writeFile(pathIn(this.folder, 'chosen'), `${[...kept, id].join('\n')}\n`);
  }

  private paths(ending: string): string[] {
    return listFolder(this.folder)
      .filter((name) => name.endsWith(ending))
      .map((name) => pathIn(this.folder, name));
  }

  private add(name: string, text: string): void {
    const path = pathIn(this.folder, name);
    if (!fs.existsSync(path)) writeFile(path, text);
  }
}
