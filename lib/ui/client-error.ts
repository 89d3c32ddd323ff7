import { TypeboundError } from '../errors/typebound-error.js';

/** What a client is told of a failure. The status counts only until the stream has begun. */
export interface ClientError {
  readonly status: number;
  readonly text: string;
}

/** A request that is turned down. Its message is written for the client, and repeats nothing that it sent. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

/** Takes each failure that is not the client's own doing. A string that it returns is shown to the client. */
export type ErrorHandler = (error: unknown) => string | void;

const declined = { status: 422, text: 'The model declined to answer.' };
const unusable = { status: 502, text: 'The model gave no usable answer.' };

const EXPECTED: Readonly<Record<string, ClientError>> = {
  'not-found': { status: 404, text: 'There is no such conversation or approval.' },
  'resume-conflict': { status: 409, text: 'These approvals are already being handled.' },
  'unsupported-file': { status: 415, text: 'The model cannot read this type of file.' },
  'run-cancelled': { status: 503, text: 'The answer was cancelled.' },
};

const FAULTS: Readonly<Record<string, ClientError>> = {
  'usage-limit-exceeded': { status: 422, text: 'The answer reached its usage limit.' },
  'retries-exhausted': unusable,
  truncated: unusable,
  refused: declined,
  'content-filtered': declined,
};

/** Chooses fixed words by the error's code, since a message may hold a prompt, a key or a query. */
export function clientError(error: unknown, onError: ErrorHandler = console.error): ClientError {
  if (error instanceof Refusal) return { status: error.status, text: error.message };
  const code = error instanceof TypeboundError ? error.code : '';
  if (EXPECTED[code]) return EXPECTED[code];
  const fault =
    FAULTS[code] ??
    (code.startsWith('model-') || code === 'all-models-failed'
      ? { status: 502, text: 'The model is not available. Try again later.' }
      : { status: 500, text: 'Something went wrong on the server.' });
  const text = onError(error);
  return typeof text === 'string' ? { ...fault, text } : fault;
}
