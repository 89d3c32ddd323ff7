// Usage: npm run bench [-- --only typebound] [-- SCENARIO ...]. A whole run rewrites docs/benchmarks.md and its chart.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { chart } from './chart.mjs';
import { median } from './measure.mjs';

const here = import.meta.dirname;
const root = join(here, '../..');
const PEERS = { ai: 'ai', agents: '@openai/agents', langchain: 'langchain', mastra: '@mastra/core' };

// The peers take seconds for 100 KB of partials and are quadratic, so the 1 MB scenarios leave them out.
const SCENARIOS = [
  { id: 'run', title: 'a tool call, then an output', unit: 'ms', target: 1.5 },
  { id: 'loop:100', title: '100 steps', unit: 'ms', target: 1.2 },
  { id: 'loop:1000', title: '1,000 steps', unit: 'ms', target: 1.1 },
  { id: 'object:100', title: '100 KB with partials', unit: 'ms', target: 2.5 },
  { id: 'text:10000', title: '10,000 text deltas', unit: 'ms', target: 1.5 },
  { id: 'heap:1000', title: 'heap for each run in flight', unit: 'KB', target: 1.6 },
  { id: 'import', title: 'cold start', unit: 'ms' },
  ...[
    ['flat:100', '100 KB, a flat list'],
    ['string:100', '100 KB, one string'],
    ['object:1000', '1 MB, nested lists'],
    ['flat:1000', '1 MB, a flat list'],
    ['string:1000', '1 MB, one string'],
  ].map(([id, title]) => ({ id, title, unit: 'ms', target: 2.5, alone: true })),
];

const { values, positionals } = parseArgs({ options: { only: { type: 'string' } }, allowPositionals: true });
const run = (program, args, cwd = here) =>
  execFileSync(program, args, { cwd, encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });

// The package is installed as a user would, beside the peers and a Node that they all support.
const folder = mkdtempSync(join(tmpdir(), 'typebound-'));
const [{ filename }] = JSON.parse(run('npm', ['pack', '--json', '--silent', '--pack-destination', folder], root));
run('npm', ['install', '--no-save', '--silent', join(folder, filename)]);
rmSync(folder, { recursive: true });
const node = (...args) => run(join(here, 'node_modules/.bin/node'), ['--expose-gc', ...args]);
const measure = (adapter, scenario) => Number(node('scenario.mjs', adapter, scenario));

const rows = SCENARIOS.filter(({ id }) => positionals.length === 0 || positionals.includes(id)).map((scenario) => {
  const rounds = [1, 2, 3].map(() => ({
    floor: measure('floor', scenario.id),
    ours: measure('typebound', scenario.id),
  }));
  const floor = median(rounds.map((round) => round.floor));
  const ratios = { typebound: median(rounds.map((round) => round.ours)) / floor };
  if (!scenario.alone && !values.only) for (const peer in PEERS) ratios[peer] = measure(peer, scenario.id) / floor;
  console.error(scenario.id, floor, ratios);
  return { ...scenario, floor, ratios };
});

const short = (figure) => Number(figure.toPrecision(figure < 100 ? 2 : 3)).toLocaleString('en-US');
const ours = (ratio) => `**${ratio.toFixed(2)}×**`;
const versionOf = (name) => JSON.parse(readFileSync(join(here, 'node_modules', name, 'package.json'))).version;
const table = [
  ['Scenario', 'Floor', 'typebound', 'Target', ...Object.values(PEERS).map((name) => `${name} ${versionOf(name)}`)],
  Array(8).fill('---'),
  ...rows.map(({ title, floor, unit, target, ratios }) => [
    title,
    `${short(floor)} ${unit}`,
    ours(ratios.typebound),
    target ? `${target}×${ratios.typebound > target ? ', missed' : ''}` : '',
    ...Object.keys(PEERS).map((peer) => (ratios[peer] ? `${short(ratios[peer])}×` : '')),
  ]),
].map((cells) => `| ${cells.join(' | ')} |`);
console.log(table.join('\n'));

if (positionals.length === 0 && !values.only) {
  const own = median([1, 2, 3, 4, 5, 6, 7].map(() => measure('typebound', 'own')));
  const load = `On Node ${node('--version').trim()} with openai ${versionOf('openai')}. Our own modules add ${Math.round(own * 100)}% to the load time of our dependencies (target: 15%).`;
  const sections = { peers: `${table.join('\n')}\n\n${load}`, validation: node('validation.mjs').trim() };
  const page = join(root, 'docs/benchmarks.md');
  const fill = (_, name) => `<!-- ${name} -->\n\n${sections[name]}\n\n<!-- end -->`;
  writeFileSync(page, readFileSync(page, 'utf8').replace(/<!-- (peers|validation) -->[^]*?<!-- end -->/g, fill));
  writeFileSync(
    join(root, 'docs/benchmarks.svg'),
    chart(
      rows.filter((row) => !row.alone),
      { typebound: 'typebound', ...PEERS },
      short,
    ),
  );
  run('npx', ['prettier', '--write', page], root);
  console.log(`\n${load}\n\n${sections.validation}`);
}
