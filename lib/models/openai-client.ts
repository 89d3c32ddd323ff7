import type { OpenAI } from 'openai';
import type { Endpoint, WireRequest } from './wire-format.js';

/** A client of the `openai` package, which loads here on first use. */
export async function connectOpenAI({ baseURL, apiKey, fetch }: Endpoint): Promise<OpenAI> {
  const sdk = await import('openai');
  // The global is read for each request, so that tools which patch it later still see the traffic.
  return new sdk.OpenAI({
    baseURL,
    apiKey,
    fetch: fetch ?? ((...args) => globalThis.fetch(...args)),
  }) as unknown as OpenAI;
}

/** The per-request options of the `openai` client. */
export function requestOptions({ settings, signal }: WireRequest): OpenAI.RequestOptions {
  const { timeoutMs, transportRetries, extraHeaders } = settings;
  return { signal, timeout: Math.ceil(timeoutMs), maxRetries: transportRetries, headers: extraHeaders };
}
