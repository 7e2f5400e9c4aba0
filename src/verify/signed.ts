/** What the attested segments add up to: each file's history, and the settings in force. */

import { sha256 } from '#crypto';
import { MnemaError } from '../base/errors.ts';
import { CONFIG, POLICY } from '../base/layout.ts';
import type { Finding } from '../findings/finding.ts';
import { type Config, combineConfigs, parseConfig } from '../memory/config.ts';
import { liveSignatures } from '../memory/history.ts';
import type { Ledger } from '../memory/ledger.ts';
import { signedReferences, withReferences } from '../memory/loaded/follow.ts';
import type { References } from '../memory/loaded/references.ts';
import { allOf, type Policy, parsePolicy } from '../memory/policy.ts';
import { parseVersion } from '../memory/version.ts';
import { signingRole } from './authority.ts';
import type { SoundSegment } from './segment.ts';

/** The live signed texts of the policy and the config: one each, or several after a merge. */
export interface SettingsTexts {
  policy: string[];
  config: string[];
  /** What the signatures of tracked files say that those load or run. */
  references?: References;
}

export interface Settings {
  policy: Policy;
  config: Config;
  texts: SettingsTexts;
  findings: Finding[];
}

export function addSignatures(
  ledger: Ledger,
  { root, certificate, contents }: Pick<SoundSegment, 'root' | 'certificate' | 'contents'>,
): void {
  contents.signs?.forEach((sign) => {
    // Member by member: adding to a spread is several times as slow, and there is one of these for each file.
    const { id, at, path, digest, replaces, text, message, unattended } = sign;
    const { imports, runs, includes, attributes, stored, checkout, stashed } = sign;
    ledger.addSignature({
      id,
      at,
      path,
      digest,
      replaces,
      text,
      message,
      unattended,
      imports,
      runs,
      includes,
      attributes,
      stored,
      checkout,
      stashed,
      segment: root,
      signer: certificate.actor,
      role: signingRole(sign, certificate),
    });
  });
}

/** Only signed settings are in force. The files on disk are tracked like any other, and never read for this. */
export function signedSettings(ledger: Ledger): Settings {
  const findings: Finding[] = [];
  const signedTexts = (path: string): string[] => {
    const texts = liveSignatures(ledger.history(path, 'critical').signatures).flatMap(({ text, digest }) => {
      if (text !== undefined && digest !== null && sha256(text) === parseVersion(digest).digest) return [text];
      findings.push({
        code: 'bad-settings',
        problem: `${path}: the signature lacks its text`,
        where: path,
        subjects: [],
      });
      return [];
    });
    return [...new Set(texts)];
  };
  const texts = { policy: signedTexts(POLICY), config: signedTexts(CONFIG) };
  const settings = parseSettings(texts, foundingPolicy(ledger));
  const references = signedReferences(settings.policy, ledger);
  return {
    policy: withReferences(settings.policy, references),
    config: settings.config,
    texts: { ...texts, references },
    findings: [...findings, ...settings.findings],
  };
}

/** The text of the policy that `init` signed. */
export function foundingPolicy(ledger: Ledger): string | undefined {
  return ledger.history(POLICY, 'critical').signatures[0]?.text;
}

export function parseSettings(texts: SettingsTexts, founding?: string): Settings {
  const findings: Finding[] = [];
  const parseAll = <Parsed>(where: string, sources: readonly string[], parse: (text: string) => Parsed): Parsed[] =>
    sources.flatMap((text) => {
      try {
        return [parse(text)];
      } catch (error) {
        if (!(error instanceof MnemaError)) throw error;
        findings.push({ code: 'bad-settings', problem: error.message, where, subjects: [] });
        return [];
      }
    });
  const policies = parseAll(POLICY, texts.policy, (text) => parsePolicy(text, founding));
  const config = combineConfigs(parseAll(CONFIG, texts.config, (text) => parseConfig(text)));
  const policy = allOf(policies.length > 0 ? policies : [parsePolicy('')]);
  return { policy: withReferences(policy, texts.references ?? {}), config, texts, findings };
}
