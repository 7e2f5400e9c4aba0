// Does what a person does in Codex's /hooks: prints the TOML that trusts each hook that Codex lists.
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

const codex = spawn('codex', ['app-server'], { stdio: ['pipe', 'pipe', 'ignore'] });
const send = (message) => codex.stdin.write(`${JSON.stringify(message)}\n`);
send({ id: 1, method: 'initialize', params: { clientInfo: { name: 'test', version: '1' } } });
for await (const line of createInterface({ input: codex.stdout })) {
  const { id, result } = JSON.parse(line);
  if (id === 1) {
    send({ method: 'initialized' });
    send({ id: 2, method: 'hooks/list', params: { cwds: [process.cwd()] } });
  }
  if (id !== 2) continue;
  for (const { key, currentHash } of result.data[0].hooks)
    console.log(`[hooks.state.${JSON.stringify(key)}]\ntrusted_hash = "${currentHash}"`);
  codex.stdin.end();
}
