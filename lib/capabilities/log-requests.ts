import type { Capability, CapabilityContext, ModelCall } from '../context/capability.js';
import { checkOptions, must } from '../errors/check-options.js';
import { messageOf } from '../errors/typebound-error.js';
import type { ResponseMessage } from '../messages/message.js';
import type { RequestLog } from './request-log.js';

/** Takes one string for each entry. `console`, Nest's `Logger`, pino and winston all fit. */
export type RequestLogger = ({ info(entry: string): unknown } | { log(entry: string): unknown }) & {
  /** Takes the failures, if it is there. */
  warn?(entry: string): unknown;
};

/** The options of {@link LogRequests}. */
export interface LogRequestsOptions {
  /** Default: standard error, which keeps a program's own output clean. */
  readonly logger?: RequestLogger;
  /** Shows instructions, messages, tool schemas and errors' text. By default only their sizes are shown. */
  readonly includeContent?: boolean;
}

type Methods = Partial<Record<'info' | 'log' | 'warn', (entry: string) => unknown>>;

const STANDARD_ERROR: RequestLogger = { info: (entry) => console.error(entry) };

/**
 * Logs each request as it leaves the other capabilities, and its response or failure.
 *
 * @example
 * new Runner({ capabilities: [new LogRequests({ includeContent: true })] });
 */
export class LogRequests implements Capability {
  readonly inherited = true;
  readonly innermost = true;
  readonly keepsOutput: boolean = true;
  readonly onVoiceCall: Capability['onVoiceCall'] = 'observes';
  readonly #logger: Methods;
  readonly #includeContent: boolean;
  /** By `ctx.state`, and not in it, since that is stored. */
  readonly #logs = new WeakMap<object, RequestLog>();

  constructor(options: LogRequestsOptions = {}) {
    checkOptions('new LogRequests()', options, {
      logger: {
        phrase: 'an object with info() or log(), such as console',
        test: (value) => typeof ((value as Methods | null)?.info ?? (value as Methods | null)?.log) === 'function',
      },
      includeContent: must.boolean,
    });
    this.#logger = options.logger ?? STANDARD_ERROR;
    this.#includeContent = options.includeContent ?? false;
  }

  async wrapModelRequest(
    ctx: CapabilityContext,
    request: ModelCall,
    next: (request: ModelCall) => Promise<ResponseMessage>,
  ): Promise<ResponseMessage> {
    const { RequestLog } = await import('./request-log.js');
    const log = this.#logs.get(ctx.state) ?? new RequestLog(this.#includeContent);
    this.#logs.set(ctx.state, log);
    const label = `${ctx.agent.name} step ${ctx.step} (run ${ctx.runId})`;
    this.#write('info', () => log.request(label, request));
    const start = performance.now();
    const elapsed = () => Math.round(performance.now() - start);
    try {
      const response = await next(request);
      this.#write('info', () => log.response(label, response, elapsed()));
      return response;
    } catch (error) {
      this.#write('warn', () => log.failure(label, error, elapsed()));
      throw error;
    }
  }

  /** A broken logger must not cost the run a response that it has paid for. */
  #write(level: 'info' | 'warn', entry: () => string): void {
    const logger = this.#logger;
    const warn = (error: unknown) =>
      process.emitWarning(`LogRequests could not log: ${messageOf(error)}`, { code: 'TYPEBOUND_LOGGER' });
    try {
      Promise.resolve((logger[level] ?? logger.info ?? logger.log)!.call(logger, entry())).catch(warn);
    } catch (error) {
      warn(error);
    }
  }
}
