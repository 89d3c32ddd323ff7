// Usage: npm run bench [-- --only typebound] [-- SCENARIO ...]. A whole run rewrites docs/benchmarks.md and its chart.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { chart } from './chart.mjs';
import { median } from './measure.mjs';
import { measureAlone, measurePair, NODE, TURN_MINUTES } from './pair.mjs';

const here = import.meta.dirname;
const root = join(here, '../..');
const { DATABASE_URL, PYTHON = 'python3' } = process.env;
const NODE_PEERS = { ai: 'ai', agents: '@openai/agents', langchain: 'langchain', mastra: '@mastra/core' };
const OURS = ['scenario.mjs', 'typebound'];

// The compiler goes on optimising a loop for about 30,000 requests, and its work would count.
const LOOP = { warmMs: 30_000 };
const STREAM = { warmMs: 1500 };
const COLD_STARTS = 21;

// A scenario that is `alone` leaves the peers out. They take seconds for 100 KB of partials, and are quadratic.
const SCENARIOS = [
  { id: 'loop:1', title: 'a tool call, then an output', ...LOOP, pairs: 5 },
  { id: 'loop:100', title: '100 steps', ...LOOP, pairs: 5 },
  { id: 'loop:1000', title: '1,000 steps', warmMs: 4000 },
  { id: 'object:100', title: '100 KB with partials', ...STREAM },
  { id: 'text:10000', title: '10,000 text deltas', ...STREAM },
  { id: 'heap:1000', title: 'heap for each run in flight', unit: 'KB' },
  { id: 'import', title: 'cold start', pairs: COLD_STARTS },
  ...(DATABASE_URL ? [{ id: 'stored:20', title: 'a turn of a conversation on Postgres', ...LOOP, alone: true }] : []),
  { id: 'object:100:memory', title: '100 KB with partials, no sockets', ...STREAM, alone: true },
  { id: 'object:1000:memory', title: '1 MB of nested lists, no sockets', ...STREAM, alone: true },
  { id: 'flat:1000:memory', title: '1 MB of a flat list, no sockets', ...STREAM, alone: true },
  { id: 'string:1000:memory', title: '1 MB of one string, no sockets', ...STREAM, alone: true },
  { id: 'heap:1000:memory', title: 'heap for each run, no sockets', unit: 'KB', alone: true },
];

const { values, positionals } = parseArgs({ options: { only: { type: 'string' } }, allowPositionals: true });
const run = (program, args, cwd = here) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

// The package is installed as a user would, beside the peers and a Node that they all support.
const folder = mkdtempSync(join(tmpdir(), 'typebound-'));
const [{ filename }] = JSON.parse(run('npm', ['pack', '--json', '--silent', '--pack-destination', folder], root));
run('npm', ['install', '--no-save', '--silent', join(folder, filename)]);
rmSync(folder, { recursive: true });
const node = (...args) => run(NODE, ['--expose-gc', ...args]);
const versionOf = (name) => JSON.parse(readFileSync(join(here, 'node_modules', name, 'package.json'))).version;

const peers = Object.entries(NODE_PEERS).map(([adapter, name]) => ({
  name,
  version: versionOf(name),
  command: ['scenario.mjs', adapter],
}));
const python = spawnSync(PYTHON, ['-c', 'import openai, pydantic_ai; print(pydantic_ai.__version__)']);
if (python.status === 0) {
  const version = String(python.stdout).trim();
  peers.push({ name: 'Pydantic AI', version, command: ['pydantic.mjs', PYTHON], lacks: 'heap:1000' });
}

async function repeat(count, measure) {
  const figures = [];
  while (figures.length < count) figures.push(await measure());
  return figures;
}

async function measureRow(scenario) {
  const { id, alone, pairs = 3 } = scenario;
  const rounds = await repeat(pairs, () => measurePair(OURS, scenario));
  const ours = rounds.map((round) => round.ratio);
  const ratios = { typebound: median(ours) };
  for (const peer of alone || values.only ? [] : peers) {
    if (peer.lacks !== id) ratios[peer.name] = (await measurePair(peer.command, scenario)).ratio;
  }
  console.error(id, JSON.stringify(rounds), ratios);
  const floor = median(rounds.map((round) => round.floor));
  return { ...scenario, floor, ratios, range: [Math.min(...ours), Math.max(...ours)] };
}

const rows = [];
for (const scenario of SCENARIOS) {
  if (positionals.length === 0 || positionals.includes(scenario.id)) rows.push(await measureRow(scenario));
}

const short = (figure) => Number(figure.toPrecision(figure < 100 ? 2 : 3)).toLocaleString('en-US');
const times = (ratio) => (ratio === Infinity ? `over ${TURN_MINUTES} minutes` : `${short(ratio)}×`);

function table(someRows, somePeers) {
  const titles = ['Scenario', 'Floor', 'typebound', ...somePeers.map(({ name, version }) => `${name} ${version}`)];
  const body = someRows.map(({ title, floor, unit = 'ms', ratios, range }) => [
    title,
    `${short(floor)} ${unit}`,
    `**${ratios.typebound.toFixed(2)}×** (${range.map((ratio) => ratio.toFixed(2)).join(' to ')})`,
    ...somePeers.map(({ name }) => (name in ratios ? times(ratios[name]) : '')),
  ]);
  return [titles, titles.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
console.log(table(rows, values.only ? [] : peers));

if (positionals.length === 0 && !values.only) {
  const compared = rows.filter((row) => !row.alone);
  const own = median(await repeat(COLD_STARTS, () => measureAlone(OURS, 'own')));
  const load = `On Node ${node('--version').trim()} with openai ${versionOf('openai')}. Our own modules add ${Math.round(own * 100)}% to the load time of our dependencies.`;
  const sections = {
    peers: `${table(compared, peers)}\n\n${load}`,
    alone: table(
      rows.filter((row) => row.alone),
      [],
    ),
    validation: node('validation.mjs').trim(),
  };
  const page = join(root, 'docs/benchmarks.md');
  const fill = (_, name) => `<!-- ${name} -->\n\n${sections[name]}\n\n<!-- end -->`;
  writeFileSync(page, readFileSync(page, 'utf8').replace(/<!-- (peers|alone|validation) -->[^]*?<!-- end -->/g, fill));
  writeFileSync(join(root, 'docs/benchmarks.svg'), chart(compared, times));
  run('npx', ['prettier', '--write', page], root);
  console.log(`\n${load}\n\n${sections.validation}`);
}
