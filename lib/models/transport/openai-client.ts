import type { OpenAI } from 'openai';
import { isRecord } from '../../messages/json.js';
import { currentFetch, type Endpoint } from '../formats/wire-format.js';
import { PLAIN_HEADERS, takesText } from './request-options.js';
import { withShortErrors } from './short-errors.js';

/** Headers of the SDK that are left out. Each costs time, and the count of retries would be wrong, since we do the retrying. */
const NO_TELEMETRY = Object.fromEntries(
  ['lang', 'package-version', 'os', 'arch', 'runtime', 'runtime-version', 'retry-count'].map((name) => [
    `x-stainless-${name}`,
    null,
  ]),
);

/** A client of the `openai` package, which loads here on first use. */
export async function connectOpenAI(endpoint: Endpoint): Promise<OpenAI> {
  const { provider, baseURL, apiKey, foreign, fetch = currentFetch } = endpoint;
  const sdk = await import('openai');
  const send = withShortErrors(fetch);
  type Build = InstanceType<typeof sdk.OpenAI>['buildRequest'];
  type BuiltRequest = Awaited<ReturnType<Build>>;
  class Client extends sdk.OpenAI {
    #latest: { readonly kind: string; readonly built: BuiltRequest } | undefined;

    /** The SDK keeps only a body's `error` field, which the errors of Mistral and Cerebras do not have. */
    protected override makeStatusError(status: number, body: object, message: string | undefined, headers: Headers) {
      const wrapped = isRecord(body) && body.error ? body : { error: body };
      return super.makeStatusError(status, wrapped, message, headers);
    }

    /** The key is fixed, so one plain request has the URL and the headers of the one before. */
    override async buildRequest(...[options, attempt]: Parameters<Build>): Promise<BuiltRequest> {
      if (options.headers !== PLAIN_HEADERS) return super.buildRequest(options, attempt);
      const kind = `${options.path} ${options.timeout}`;
      if (this.#latest?.kind !== kind) {
        this.#latest = { kind, built: await super.buildRequest({ ...options, body: '{}', signal: undefined }) };
      }
      const { req, url, timeout } = this.#latest.built;
      // A user's `fetch` may change the headers that it is given.
      const headers = new Headers(req.headers);
      return { url, timeout, req: { ...req, headers, body: options.body as string, signal: options.signal } };
    }

    /** Each request already has a signal and a timeout of its own, so the SDK's second pair would only cost time. */
    override fetchWithTimeout(url: string, init: RequestInit): Promise<Response> {
      return send(url, { ...init, method: init.method?.toUpperCase() });
    }
  }
  const options = { baseURL, fetch: send, apiKey: apiKey ?? 'none', adminAPIKey: null, defaultHeaders: NO_TELEMETRY };
  if (!foreign && /^openai(-chat|-responses)?$/.test(provider))
    return takesText(new Client(options) as unknown as OpenAI);

  // The client reads OpenAI's own variables, and none of them may reach another host.
  const custom = (process.env.OPENAI_CUSTOM_HEADERS ?? '').split('\n').filter((line) => line.includes(':'));
  const defaultHeaders = {
    ...NO_TELEMETRY,
    ...Object.fromEntries(custom.map((line) => [line.split(':')[0]!.trim().toLowerCase(), null])),
    authorization: apiKey === undefined ? null : `Bearer ${apiKey}`,
  };
  return takesText(new Client({ ...options, organization: null, project: null, defaultHeaders }) as unknown as OpenAI);
}
