// Measures a library beside the floor. Their two processes take short turns, so a change in the machine's speed hits both.
// A process prints a line once it is ready. For each line that it reads, it takes a turn and prints { cost, calls }.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const here = import.meta.dirname;
export const NODE = join(here, 'node_modules/.bin/node');
export const TURN_MINUTES = 2;

/** A library whose first turn takes longer than this gets no other. */
const SLOW_MS = 10_000;
const LEAST_TURNS = 3;
const MEASURED_MS = 10_000;

class TooSlow extends Error {}

/** A process that runs one scenario on one library. */
class Subject {
  #child;
  #lines;
  #exit;

  static async start(args) {
    const subject = new Subject(args);
    await subject.#read();
    return subject;
  }

  constructor(args) {
    this.name = args.join(' ');
    this.#child = spawn(NODE, ['--expose-gc', ...args], { cwd: here, stdio: ['pipe', 'pipe', 'inherit'] });
    this.#lines = createInterface(this.#child.stdout)[Symbol.asyncIterator]();
    this.#exit = once(this.#child, 'exit');
  }

  async turn() {
    const timer = setTimeout(() => this.#child.kill(), TURN_MINUTES * 60_000);
    this.#child.stdin.write('\n');
    const line = await this.#read();
    clearTimeout(timer);
    return JSON.parse(line);
  }

  async warm(ms) {
    for (let spent = 0; spent < ms;) spent += (await this.turn()).cost;
  }

  /** The process checks its counts of requests and calls before it ends. */
  async end() {
    this.#child.stdin.end();
    const [code] = await this.#exit;
    if (code !== 0 && !this.#child.killed) throw new Error(`${this.name} failed.`);
  }

  async #read() {
    const { done, value } = await this.#lines.next();
    if (done) throw this.#child.killed ? new TooSlow() : new Error(`${this.name} failed.`);
    return value;
  }
}

const sum = (turns, key) => turns.reduce((total, turn) => total + turn[key], 0);
const costOfCall = (turns) => sum(turns, 'cost') / sum(turns, 'calls');

async function takeTurns(floor, library, warmMs) {
  const first = await library.turn();
  if (warmMs === undefined) return [[await floor.turn()], [first]];
  if (first.cost > SLOW_MS) {
    await floor.warm(warmMs);
    return [[await floor.turn()], [first]];
  }
  await Promise.all([floor.warm(warmMs), library.warm(warmMs)]);
  const [floors, others] = [[], []];
  while (others.length < LEAST_TURNS || sum([...floors, ...others], 'cost') < MEASURED_MS) {
    floors.push(await floor.turn());
    others.push(await library.turn());
  }
  return [floors, others];
}

/** What a call costs the floor, and the library's cost as a multiple of that. Without `warmMs` each takes one turn. */
export async function measurePair(command, { id, warmMs }) {
  const floor = await Subject.start(['scenario.mjs', 'floor', id]);
  const library = await Subject.start([...command, id]);
  try {
    const [floorCost, cost] = (await takeTurns(floor, library, warmMs)).map(costOfCall);
    return { floor: floorCost, ratio: cost / floorCost };
  } catch (error) {
    if (error instanceof TooSlow) return { ratio: Infinity };
    throw error;
  } finally {
    await Promise.all([floor.end(), library.end()]);
  }
}

/** The figure of a scenario that has no floor. */
export async function measureAlone(command, id) {
  const subject = await Subject.start([...command, id]);
  const { cost } = await subject.turn();
  await subject.end();
  return cost;
}
