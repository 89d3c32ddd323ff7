import { mergeOptions } from '../errors/check-options.js';
import { TypeboundError } from '../errors/typebound-error.js';
import type { ResponseMessage } from '../messages/message.js';
import { chooseProviderTools } from './choose-provider-tools.js';
import { DEFAULT_SETTINGS, type MakeLink } from './connector.js';
import { continuePaused, isPaused } from './continue-paused.js';
import { prepareOutput } from './formats/prepare-request.js';
import { wellFormed } from './formats/well-formed.js';
import type { Endpoint, Target, WireFormat, WireRequest } from './formats/wire-format.js';
import { LayeredProfile } from './layered-profile.js';
import type { ModelRequest } from './model.js';
import type { ModelOptions } from './provider-model.js';
import { type Provider, WIRE_FORMATS } from './providers/provider.js';
import type { ModelSettings } from './settings.js';
import { type ConnectedFormat, exchange } from './transport/exchange.js';

/** A model as it was asked for. */
interface Declared extends Pick<ModelOptions, 'settings' | 'profile'> {
  readonly provider: string;
  readonly model: string;
  readonly row: Provider;
}

/** One model at one endpoint. It holds what all wire formats share: the key, the profile and the errors. */
export class ProviderConnection {
  readonly #connected: ConnectedFormat;
  readonly #profiles: LayeredProfile;
  readonly #settings: ModelSettings | undefined;
  readonly #target: Target;
  readonly #id: string;

  static async open(declared: Declared, { baseURL = '' }: Endpoint, link: MakeLink): Promise<ProviderConnection> {
    const { model, row } = declared;
    const formatName = typeof row.format === 'function' ? row.format(baseURL, model) : row.format;
    const format: WireFormat = await WIRE_FORMATS[formatName]();
    const host = typeof row.profile === 'function' ? await row.profile(model, formatName) : row.profile;
    const profiles = new LayeredProfile(declared, { defaults: row.defaults, host, own: declared.profile });
    return new ProviderConnection(declared, { format, ...(await link(format)) }, profiles);
  }

  private constructor({ provider, model, settings }: Declared, connected: ConnectedFormat, profiles: LayeredProfile) {
    this.#connected = connected;
    this.#profiles = profiles;
    this.#settings = settings;
    this.#target = { provider, model, profile: profiles.base };
    this.#id = `${provider}:${model}`;
  }

  get knowsPrice(): boolean {
    return this.#target.profile.reportsCost || this.#connected.price !== undefined;
  }

  /** The request with only those provider tools that the model has. It throws if a required one is missing. */
  withOwnTools(request: ModelRequest): ModelRequest {
    return request.providerTools ? chooseProviderTools(request, this.#target.profile, this.#id) : request;
  }

  async request(asked: ModelRequest): Promise<ResponseMessage> {
    const connected = this.#connected;
    const request = this.withOwnTools(asked);
    const wire = this.#toWire(request);
    try {
      const response = await exchange(connected, wire, request);
      if (!isPaused(response)) return response;
      return await continuePaused(response, request, (messages) =>
        exchange(connected, { ...wire, messages, continues: true }, request),
      );
    } catch (error) {
      if (error instanceof TypeboundError) throw error;
      throw connected.apiError(error, wire.settings);
    }
  }

  #toWire(request: ModelRequest): Omit<WireRequest, 'signal'> {
    const given = { ...DEFAULT_SETTINGS, ...mergeOptions(this.#settings, request.settings) };
    const { profile, settings } = this.#profiles.fit(request, given);
    const { tools, requireTool, format, instructions } = prepareOutput(request, profile, this.#id);
    return {
      target: this.#target,
      messages: request.messages,
      instructions,
      tools,
      providerTools: request.providerTools,
      requireTool,
      format,
      settings: wellFormed(settings),
      thinking: settings.thinking && profile.thinking?.(settings.thinking),
      stream: request.onDelta !== undefined,
    };
  }
}
