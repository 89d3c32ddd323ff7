import type { Node } from 'yaml';
import { messageOf, TypeboundError, UserError } from '../errors/typebound-error.js';
import { isPlainObject, isRecord } from '../messages/json.js';

type Path = readonly (string | number)[];

/** What pasting leaves on a line, where the parser's own message would not name it. */
const PASTED: readonly (readonly [sign: RegExp, fix: string])[] = [
  [/^\s*```/, 'remove the Markdown fence'],
  [/^\s*\/[/*]/, 'remove the comment, since only YAML has them, and they begin with #'],
  [/(^ *|[:-])\u00a0/, 'replace the no-break spaces with ordinary ones'],
];

/** A position in a spec, which can word an error about itself. */
export class Place {
  constructor(
    private readonly locate: (path: Path) => string,
    private readonly path: Path = [],
  ) {}

  at(step: string | number): Place {
    return new Place(this.locate, [...this.path, step]);
  }

  /** `file:line:column: key.path problem` */
  error(problem: string, options?: ErrorOptions): UserError {
    const name = this.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`)).join('');
    return new UserError(
      'invalid-option',
      `${this.locate(this.path)}: ${name.slice(1) || 'the spec'} ${problem}`,
      options,
    );
  }

  /** Does work that knows nothing of the file, and gives its error this position. */
  async blame<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (cause) {
      const detail = cause instanceof TypeboundError ? cause.message : String(cause);
      throw this.error(`cannot be used: ${detail}`, { cause });
    }
  }
}

async function readText(file: string): Promise<string> {
  const { readFile } = await import('node:fs/promises');
  const bytes = await readFile(file).catch((cause: unknown) => {
    const problem = `The agent spec ${file} cannot be read (${messageOf(cause)}).`;
    throw new UserError('not-found', `${problem} Check the path; the working directory is ${process.cwd()}.`, {
      cause,
    });
  });
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new UserError('invalid-option', `${file} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** The data in a YAML or JSON file, with the position of its root. One parser reads both, since it keeps the lines. */
export async function readSpecFile(file: string): Promise<{ data: unknown; root: Place }> {
  const [yaml, raw] = await Promise.all([import('yaml'), readText(file)]);
  const text = raw.replace(/\r\n?/g, '\n');
  const format = /\.json$/i.test(file) ? 'JSON' : 'YAML';
  const lineCounter = new yaml.LineCounter();
  const schema = format === 'JSON' ? 'json' : 'core';
  const document = yaml.parseDocument(text, {
    lineCounter,
    schema,
    merge: true,
    prettyErrors: false,
    stringKeys: true,
  });
  const position = (offset = 0) => {
    const { line, col } = lineCounter.linePos(offset);
    return `${file}:${line}:${col}`;
  };
  const invalid = (offset: number | undefined, problem: string) =>
    new UserError('invalid-option', `${position(offset)}: the spec is not valid ${format}: ${problem}.`);

  // A warning is a tag that the parser would drop, such as !env.
  const fault = document.errors[0] ?? document.warnings[0];
  if (fault?.code === 'MULTIPLE_DOCS') throw invalid(fault.pos[0], 'a file holds one agent');
  if (fault) {
    const line = text.split('\n')[lineCounter.linePos(fault.pos[0]).line - 1] ?? '';
    throw invalid(fault.pos[0], PASTED.find(([sign]) => sign.test(line))?.[1] ?? fault.message);
  }
  yaml.visit(document, {
    Alias(_, alias, ancestors) {
      const target = alias.resolve(document);
      if (!target) throw invalid(alias.range?.[0], `no anchor &${alias.source} comes before this alias`);
      if (ancestors.includes(target)) throw invalid(alias.range?.[0], `*${alias.source} is inside its own anchor`);
    },
  });

  const root = new Place((path) => {
    let node: unknown = document.contents;
    let marker = node as Node | null;
    for (const step of path) {
      if (yaml.isAlias(node)) node = node.resolve(document);
      const pair = yaml.isMap(node) && node.items.find(({ key }) => yaml.isScalar(key) && key.value === step);
      if (pair) {
        node = pair.value;
        marker = pair.key as Node;
      } else {
        node = yaml.isSeq(node) ? node.get(step, true) : undefined;
        if (node) marker = node as Node;
      }
    }
    return position(marker?.range?.[0]);
  });
  return { data: await root.blame(() => document.toJS() as unknown), root };
}

/** A copy of a spec that was given as an object, so that later changes to it have no effect. */
export async function readSpecObject(spec: object): Promise<{ data: unknown; root: Place }> {
  const root = new Place(() => 'loadAgent');
  const onlyData = (key: string, value: unknown) => {
    if (isData(value)) return value;
    throw new UserError('invalid-option', `"${key}" is not plain data. Pass code in loadAgent's options.`);
  };
  return { data: await root.blame(() => JSON.parse(JSON.stringify(spec, onlyData)) as unknown), root };
}

/** JSON would drop or change anything else without a word. */
function isData(value: unknown): boolean {
  if (typeof value === 'number') return Number.isFinite(value);
  if (!isRecord(value)) return typeof value !== 'function' && typeof value !== 'symbol';
  return isPlainObject(value);
}
