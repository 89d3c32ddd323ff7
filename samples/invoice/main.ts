import { readFile } from 'node:fs/promises';
import { extname, join, resolve } from 'node:path';
import { file, loadAgent, type ModelUsage, type Prompt, RunError, Runner, type Usage, UserError } from 'typebound';
import { main, printable } from '../support/command-line.js';
import { startStandIn } from '../support/stand-in.js';
import { trace } from '../support/trace.js';
import { brain } from './brain.js';
import { EscalatingInvoiceAgent, InvoiceAgent } from './invoice.agent.js';

const SOURCES = join(__dirname, '../../../samples/invoice');
const MEDIA_TYPES: Record<string, string> = {
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.jpg': 'image/jpeg',
  '.jpeg': 'image/jpeg',
};

async function readInvoice(path: string, onStandIn: boolean): Promise<Prompt> {
  const data = await readFile(path).catch((error: Error) => {
    throw new UserError('not-found', `The invoice ${path} cannot be read (${error.message}). Check the path.`);
  });
  const mediaType = MEDIA_TYPES[extname(path).toLowerCase()];
  if (mediaType && onStandIn)
    throw new UserError('unsupported-file', `The stand-in reads only text. Set OPENAI_API_KEY to read ${path}.`);
  if (mediaType) return ['The invoice is attached.', file({ data, mediaType })];
  const text = new TextDecoder().decode(data);
  if (text.trim() === '' || /[\0\uFFFD]/.test(text))
    throw new UserError(
      'unsupported-file',
      `${path} is empty or not UTF-8 text. Give UTF-8 text, a PDF, a PNG or a JPEG.`,
    );
  return text;
}

function printUsage(usage: Usage): void {
  const row = (name: string, ...cells: (string | number)[]) =>
    console.log(printable(name).padEnd(32) + cells.map((cell) => String(cell).padStart(11)).join(''));
  const figures = (name: string, { requests, inputTokens, outputTokens, costUsd }: ModelUsage) =>
    row(name, requests, inputTokens, outputTokens, costUsd === undefined ? 'unknown' : `$${costUsd.toFixed(6)}`);
  row('\nModel'.padEnd(33), 'Requests', 'Tokens in', 'Tokens out', 'Cost');
  for (const [name, used] of Object.entries(usage.byModel)) figures(name, used);
  figures('All', usage);
}

// npm run sample:invoice -- [FILE] [SPEC.yaml] [--model provider:name]
main(async (words, model) => {
  // npm runs a script in the package's folder, and keeps the user's in INIT_CWD.
  const paths = words.map((word) => resolve(process.env.INIT_CWD ?? '.', word));
  const specs = paths.filter((path) => /\.ya?ml$/i.test(path));
  const invoices = paths.filter((path) => !specs.includes(path));
  if (specs.length > 1 || invoices.length > 1)
    throw new UserError('invalid-option', 'Name at most one invoice and one YAML spec.');
  const onStandIn = !model && !process.env.OPENAI_API_KEY;
  const prompt = await readInvoice(invoices[0] ?? join(SOURCES, 'invoice.txt'), onStandIn);
  const agent = specs[0] ? await loadAgent(specs[0], { extends: InvoiceAgent }) : EscalatingInvoiceAgent;
  if (onStandIn) {
    // The ladder names its models, so the stand-in takes their provider's place.
    Object.assign(process.env, { OPENAI_BASE_URL: await startStandIn(brain), OPENAI_API_KEY: 'none' });
    console.log('OPENAI_API_KEY is not set, so this runs on a stand-in, which follows a few rules and is not a');
    console.log('language model. Its tokens are estimates, at the list prices of the models that it stands in for.\n');
  }
  try {
    const { output, usage } = await trace(new Runner().iter(agent, prompt, { model }));
    console.log('\nOutput:', output);
    printUsage(usage);
  } catch (error) {
    if (error instanceof RunError && error.usage?.requests) printUsage(error.usage);
    throw error;
  }
});
