import { relative } from 'node:path';

// A reader such as `head` may close the pipe early, which is no failure of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

/** Shows the characters that a terminal would act on as escapes, which also keeps JSON valid. */
export function printable(text: string): string {
  return text
    .replaceAll('\r\n', '\n')
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

/** Writes a line of the result. */
export function print(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Writes a warning or an error. */
export function report(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

/** Resolves once all that was written has left the process. */
export async function flushed(): Promise<void> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
}

/** A path as the user would type it. */
export function shown(path: string): string {
  return relative('.', path) || '.';
}
