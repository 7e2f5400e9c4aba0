// Preloaded with --require. It counts the calls that change the disk, and makes one of them go wrong.
//   FAULT=kill:N       the process dies in the Nth, with half of its bytes written
//   FAULT=full:N       from the Nth on there is no space, after half of its bytes
//   FAULT=readonly:DIR nothing under DIR can be changed
// FAULT_SPARE lists calls that are not counted.
const fs = require('node:fs');

const [, fault, where] = /^(\w+):(.*)$/.exec(process.env.FAULT);
const WRITES = ['writeSync', 'writeFileSync', 'appendFileSync'];
const FREEING = ['unlinkSync', 'rmSync', 'ftruncateSync'];
const OTHERS = ['fsyncSync', 'fdatasyncSync', 'renameSync', 'openSync', 'mkdirSync', 'cpSync', 'chmodSync'];
const spared = (process.env.FAULT_SPARE ?? '').split(',');
const real = { ...fs };
let count = 0;
let inside = false;

function changesDisk(name, [target, flags]) {
  if (name === 'openSync') return /[wa+]/.test(flags) && (fault === 'readonly' || !fs.existsSync(target));
  if (name === 'mkdirSync') return !fs.existsSync(target);
  return target !== 1 && target !== 2;
}

function writeHalf(name, [target, data, offset, length, position]) {
  if (name === 'writeSync' && typeof data !== 'string') real.writeSync(target, data, offset, length >> 1, position);
  else if (WRITES.includes(name)) real[name](target, data.slice(0, data.length >> 1), offset);
}

function fail(code, name) {
  throw Object.assign(new Error(`${code}: injected, ${name}`), { code, syscall: name });
}

function strike(name, args) {
  if (fault === 'readonly') return String(args[0]).startsWith(where) && fail('EROFS', name);
  if (spared.includes(name) || (fault === 'full' && FREEING.includes(name))) return false;
  if (++count < Number(where)) return false;
  if (count === Number(where)) {
    real.writeSync(2, `FAULT in ${name} ${args[0]}\n`);
    writeHalf(name, args);
  }
  return fault === 'kill' ? process.kill(process.pid, 'SIGKILL') : fail('ENOSPC', name);
}

for (const name of [...WRITES, ...FREEING, ...OTHERS]) {
  fs[name] = (...args) => {
    if (inside || !changesDisk(name, args)) return real[name](...args);
    inside = true;
    try {
      strike(name, args);
      return real[name](...args);
    } finally {
      inside = false;
    }
  };
}
