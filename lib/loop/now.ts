let latestSecond = NaN;
let upToMilliseconds = '';

/** The time in ISO 8601. `toISOString` is slow enough to show in the cost of a step, so each second is written once. */
export function now(): string {
  const date = new Date();
  const time = date.getTime();
  const second = Math.floor(time / 1000);
  if (second !== latestSecond) {
    latestSecond = second;
    upToMilliseconds = date.toISOString().slice(0, -'000Z'.length);
  }
  return `${upToMilliseconds}${String(time - second * 1000).padStart(3, '0')}Z`;
}
