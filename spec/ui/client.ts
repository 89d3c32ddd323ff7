import { once } from 'node:events';
import { createServer } from 'node:http';
import { AbstractChat, DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from 'ai';
import { IsPositive } from 'class-validator';
import { Agent, BaseAgent, MemoryStore, Runner, Tool } from 'typebound';
import { FunctionModel } from 'typebound/testing';
import { chatReply } from 'typebound/ui';
import { waitFor } from '../support/service.js';

/** What `useChat` wraps, with its state in plain fields. */
export class Client extends AbstractChat<never> {
  constructor(transport, id = 'chat-1') {
    const state = {
      status: 'ready',
      messages: [] as unknown[],
      pushMessage: (message) => state.messages.push(structuredClone(message)),
      replaceMessage: (at, message) => (state.messages[at] = structuredClone(message)),
      snapshot: (value) => structuredClone(value),
    };
    super({
      id,
      state: state as never,
      transport: new DefaultChatTransport(transport),
      sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    });
  }

  get parts() {
    return this.lastMessage.parts.filter(({ type }) => type !== 'step-start');
  }

  /** Answers the open approvals in order, and waits for the request that the client then sends by itself. */
  async decide(...decisions) {
    const asked = this.parts.filter(({ state }) => state === 'approval-requested');
    for (const [at, { approval }] of asked.entries())
      await this.addToolApprovalResponse({ id: approval.id, ...decisions[at] });
    const answered = () => this.status === 'ready' && !this.parts.some(({ state }) => state === 'approval-responded');
    await waitFor(() => this.status === 'error' || answered(), 'the resumed run', 5000);
  }
}

class Refund {
  @IsPositive() amount!: number;
}

@Agent({ systemPrompt: 'You are a clerk.' })
export class Clerk extends BaseAgent {
  readonly paid: number[] = [];

  @Tool('The balance.')
  balance() {
    return { dollars: 10 };
  }

  @Tool({ description: 'Pay money back.', requiresApproval: true })
  refund({ amount }: Refund) {
    this.paid.push(amount);
    return `Paid ${amount}.`;
  }
}

/** A chat endpoint over web requests and responses, with a client for it. */
export function endpoint(script, { agent = new Clerk() as never, ...options } = {}) {
  const model = Array.isArray(script) || typeof script === 'function' ? new FunctionModel(script) : script;
  const runner = new Runner({ model, store: new MemoryStore() });
  const errors: unknown[] = [];
  const onError = (error) => void errors.push(error);
  const handle = (init, owner = 'ann') =>
    chatReply(runner, agent, new Request('http://localhost/', init), { owner, onError, ...options }).toResponse();
  const post = async (body, owner?, type = 'application/json') => {
    const text = typeof body === 'string' ? body : JSON.stringify(body);
    const response = await handle({ method: 'POST', headers: { 'content-type': type }, body: text }, owner);
    return { status: response.status, text: await response.text() };
  };
  return { model, runner, agent, errors, post, client: new Client({ fetch: (_url, init) => handle(init) }) };
}

/** A body with one user message. */
export const saying = (text, id = 'chat-1') => ({ id, messages: [{ role: 'user', parts: [{ type: 'text', text }] }] });

/** A plain Node server on loopback. */
export async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close().closeAllConnections() };
}
