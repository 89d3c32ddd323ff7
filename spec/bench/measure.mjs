/** The middle value. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** This process's CPU time in milliseconds: user and system, on all threads, so that collection and compilation count. */
export function cpuSoFar() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

/** The CPU time of one call. */
export async function cpuMs(work) {
  const before = cpuSoFar();
  await work();
  await new Promise(setImmediate);
  return cpuSoFar() - before;
}

const WARM_MS = 1500;
const BUDGET_MS = 3000;
const LEAST_SAMPLES = 3;
const MOST_SAMPLES = 21;

/** The median CPU time of a call once warm. */
export async function sample(work) {
  let warmed = 0;
  while (warmed < WARM_MS) warmed += await cpuMs(work);
  const samples = [];
  let spent = 0;
  while (samples.length < MOST_SAMPLES && (samples.length < LEAST_SAMPLES || spent < BUDGET_MS)) {
    samples.push(await cpuMs(work));
    spent += samples.at(-1);
  }
  return median(samples);
}
