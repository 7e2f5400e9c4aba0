/**
 * Anchors as signed commits on a witness remote, one branch for each key. They are built and read in
 * a bare repository in the machine's home, so the user's own is never touched.
 */
import fs from 'node:fs';
import { join } from 'node:path';
import git from 'isomorphic-git';
import { type Certificate, openCertificate } from '../auth/certificate.ts';
import type { Signer } from '../auth/signer.ts';
import { verifySignature } from '../auth/sshsig.ts';
import { exactText, utf8 } from '../base/bytes.ts';
import { NAME_DIGITS } from '../base/layout.ts';
import { LIMITS } from '../base/limits.ts';
import { listFolder, makeFolder } from '../disk/atomic-file.ts';
import { Lock } from '../disk/lock.ts';
import { fetchLimited, isOutage, type NetworkRun, networkGit, outage, WITNESS_PROTOCOLS } from '../git/network.ts';
import { gitFailure, gitIn, records } from '../git/run.ts';
import type { Reading } from '../verify/anchors/evidence.ts';
import { type AnchorStatement, statementText } from '../verify/anchors/statement.ts';
import {
  AUTHOR,
  anchorMessage,
  COMMIT_NAMESPACE,
  readAnchorCommit,
  STATEMENT_FILE,
  splitCommit,
} from './anchor-commit.ts';
import type { Provider, ProviderContext, Stamp } from './provider.ts';

/** Servers protect only branches against forced pushes. */
const BRANCHES = 'refs/heads/mnema-anchors';
const PUSH_ATTEMPTS = 8;
/** Each fetch adds a pack and its index, and every read looks through them all. */
const MOST_PACK_FILES = 60;

export class GitSigned implements Provider {
  private readonly url: string;
  private readonly context: ProviderContext;
  private readonly gitdir: string;
  private readonly run: NetworkRun;
  private readonly certificates = new Map<string, Certificate | undefined>();

  constructor(url: string, context: ProviderContext) {
    this.url = url;
    this.context = context;
    this.gitdir = join(context.folder, 'witness.git');
    // What a hook's environment says of the user's repository must not reach this one.
    const env = Object.entries(context.env).filter(([name]) => !/^GIT_(WORK_TREE|.*OBJECT_DIR|NAMESPACE)/.test(name));
    this.run = {
      cwd: context.folder,
      env: {
        ...Object.fromEntries(env),
        GIT_DIR: this.gitdir,
        GIT_WORK_TREE: context.folder,
        GIT_ALLOW_PROTOCOL: WITNESS_PROTOCOLS,
      },
    };
  }

  /** Two clones that share a key share a branch: whoever loses the race builds on the winner. */
  stamp(statement: AnchorStatement, by: { signer: Signer; certificate: Certificate }): Promise<Stamp> {
    const ref = `${BRANCHES}/${by.signer.key.fingerprint.slice(0, NAME_DIGITS)}`;
    return this.inMirror(async () => {
      let parent = (await this.fetch()).get(ref);
      for (let attempt = 1; ; attempt++) {
        const timestamp = Math.floor(Date.now() / 1000);
        const id = await this.commit(statement, by, parent, timestamp);
        const at = new Date(1000 * timestamp).toISOString();
        try {
          await networkGit(['push', '--quiet', '--no-signed', '--', this.url, `${id}:${ref}`], this.run);
          return { anchor: { id, statement, standing: 'verified', at }, files: [], parent };
        } catch (error) {
          if (!isOutage(error) || attempt === PUSH_ATTEMPTS) throw error;
          const tip = (await this.fetch()).get(ref);
          if (tip === parent) throw error;
          parent = tip;
        }
      }
    });
  }

  read(): Promise<Reading> {
    return this.inMirror(async () => {
      const tips = await this.fetch();
      // Git takes some web pages for an empty repository, so over HTTP an empty answer shows nothing.
      const reading: Reading = { anchors: [], findings: [], complete: tips.size > 0 || !/^http/i.test(this.url) };
      const cache = {};
      for (const oid of this.commits()) {
        const { object } = await git.readObject({ fs, gitdir: this.gitdir, oid, format: 'content', cache });
        const bytes = object instanceof Uint8Array ? object : new Uint8Array();
        const { payload, signature } = splitCommit(exactText(bytes) ?? '');
        this.judgeCommit(oid, payload, signature, reading);
      }
      return reading;
    });
  }

  /**
   * Every commit on the mirror's branches. Git itself walks them: a witness takes whatever git sees as a
   * descendant, so a parent that another parser missed would hide all the anchors behind it.
   */
  private commits(): string[] {
    const commits = this.local('rev-list', `--max-count=${LIMITS.witnessCommits + 1}`, `--glob=${BRANCHES}/*`);
    if (commits.length > LIMITS.witnessCommits) throw outage(`it holds more than ${LIMITS.witnessCommits} commits`);
    return commits;
  }

  /** The lines that git prints in the mirror. A failure must not read as a witness that holds nothing. */
  private local(...args: string[]): string[] {
    const result = gitIn(this.run.cwd, this.run.env)(args);
    if (result.status !== 0) throw outage(gitFailure(args, result).message);
    return records(result.stdout, '\n');
  }

  private judgeCommit(id: string, payload: string, signature: string, { anchors, findings }: Reading): void {
    const { keyring } = this.context;
    const commit = readAnchorCommit(payload);
    const key = commit && verifySignature(signature, COMMIT_NAMESPACE, utf8(payload));
    const place = { where: `commit ${id} of ${this.url}`, subjects: [`commit:${id}`] };
    if (!commit || !key) {
      findings.push({
        code: 'bad-anchor',
        problem: commit ? 'its signature is not valid' : 'it is not an anchor',
        ...place,
      });
      return;
    }
    const { statement, at } = commit;
    if (statement.project !== keyring.project.id) return;
    const certificate = this.certificate(commit.certificate);
    const certified = certificate?.key.fingerprint === key.fingerprint && keyring.issued(certificate);
    if ('heads' in statement) {
      // A key that this trail does not know may be from a rotation that a rewrite took out, so it is still heard.
      anchors.push(certified ? { id, statement, standing: 'verified', at } : { id, statement, standing: 'unverified' });
    } else if (certified) findings.push({ code: 'newer-format', format: statement.v, ...place });
    else findings.push({ code: 'bad-anchor', problem: 'no key of this project signed it', ...place });
  }

  private certificate(text: string): Certificate | undefined {
    if (!this.certificates.has(text)) this.certificates.set(text, openCertificate(text));
    return this.certificates.get(text);
  }

  private async commit(
    statement: AnchorStatement,
    { signer, certificate }: { signer: Signer; certificate: Certificate },
    parent: string | undefined,
    timestamp: number,
  ): Promise<string> {
    const place = { fs, gitdir: this.gitdir };
    const oid = await git.writeBlob({ ...place, blob: utf8(statementText(statement)) });
    const tree = await git.writeTree({ ...place, tree: [{ mode: '100644', path: STATEMENT_FILE, oid, type: 'blob' }] });
    return git.commit({
      ...place,
      tree,
      parent: parent ? [parent] : [],
      author: { ...AUTHOR, timestamp },
      message: anchorMessage(statement, certificate.text),
      noUpdateBranch: true,
      signingKey: signer.key.text,
      onSign: async ({ payload }) => ({ signature: await signer.sign(COMMIT_NAMESPACE, utf8(payload)) }),
    });
  }

  /** Makes the mirror's branches equal to the witness's, and gives the tip of each. */
  private async fetch(): Promise<Map<string, string>> {
    await fetchLimited(this.gitdir, ['--prune', '--', this.url, `+${BRANCHES}/*:${BRANCHES}/*`], this.run);
    if (listFolder(join(this.gitdir, 'objects/pack')).length > MOST_PACK_FILES)
      gitIn(this.run.cwd, this.run.env)(['repack', '-adq']);
    const refs = this.local('for-each-ref', '--format=%(refname) %(objectname)', BRANCHES);
    return new Map(refs.map((line) => [line.slice(0, line.indexOf(' ')), line.slice(line.indexOf(' ') + 1)]));
  }

  private inMirror<Value>(work: () => Promise<Value>): Promise<Value> {
    return new Lock(`${this.gitdir}.lock`).hold(async () => {
      makeFolder(this.gitdir);
      await git.init({ fs, gitdir: this.gitdir, bare: true });
      return work();
    });
  }
}
