/** The middle value. */
export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The CPU time of one call in milliseconds: user and system, on all threads, so that collection and compilation count. */
export async function cpuMs(work) {
  const before = process.cpuUsage();
  await work();
  await new Promise(setImmediate);
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/** The median CPU time of a call once warm. A first call of over five seconds is the only sample. */
export async function sample(work, { warmMs = 1500, budgetMs = 3000, least = 3, most = 21 } = {}) {
  let spent = await cpuMs(work);
  if (spent > 5000) return spent;
  while (spent < warmMs) spent += await cpuMs(work);
  const samples = [];
  for (spent = 0; samples.length < most && (samples.length < least || spent < budgetMs); spent += samples.at(-1)) {
    samples.push(await cpuMs(work));
  }
  return median(samples);
}
