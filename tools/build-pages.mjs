// Builds the two pages. Each is one file, under a policy that lets its own script and styles run and nothing else.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { build } from 'rolldown';

const SOURCE = 'src/web/browser';
const ICON = encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="#4f7fe8" stroke-width="2.5" stroke-linejoin="round"><path d="M3 7h11v7H3ZM10 10h11v7H10Z"/></svg>',
);

/** Not minified: whoever relies on a page can read it. */
async function script(name, define = {}) {
  const { output } = await build({
    input: `${SOURCE}/${name}.ts`,
    platform: 'browser',
    transform: { define },
    write: false,
    output: { format: 'iife', codeSplitting: false, comments: { legal: true } },
  });
  return output[0].code;
}

function writePage(file, { title, code, styles, allow }) {
  if (/<\/script|<!--/i.test(code)) throw new Error(`the script of ${file} would end its own element`);
  const css = ['base', 'report', ...styles]
    .map((name) => fs.readFileSync(`${SOURCE}/styles/${name}.css`, 'utf8'))
    .join('');
  // A browser hashes the text after turning every line end into a line feed.
  const hash = (text) => `'sha256-${createHash('sha256').update(text.replace(/\r\n?/g, '\n')).digest('base64')}'`;
  const policy = `default-src 'none'; script-src ${hash(code)}; style-src ${hash(css)}; img-src data:; ${allow}; base-uri 'none'; form-action 'none'`;
  const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<style>${css}</style>
</head>
<body>
<noscript>This page needs JavaScript. Nothing has been checked.</noscript>
<script>${code}</script>
</body>
</html>
`;
  fs.writeFileSync(file, page);
}

export async function buildPages() {
  const { version } = JSON.parse(fs.readFileSync('package.json', 'utf8'));
  const worker = await script('auditor/bundle-worker', { VERSION: JSON.stringify(version) });
  writePage('dist/memory-signing.html', {
    title: 'mnema',
    code: await script('local/serve-page'),
    styles: ['trail', 'serve'],
    allow: "connect-src 'self'; require-trusted-types-for 'script'; trusted-types 'none'",
  });
  writePage('dist/verify.html', {
    title: 'mnema: verify a bundle',
    code: await script('auditor/verify-page', { BUNDLE_WORKER: JSON.stringify(worker) }),
    styles: ['verify'],
    allow: 'worker-src blob:',
  });
}
