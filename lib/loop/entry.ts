import type { DataEvent } from '../context/run-event.js';
import { type Json, setOwn } from '../messages/json.js';
import {
  type Message,
  type RequestMessage,
  type RequestPart,
  type ResponseMessage,
  toolCallsOf,
} from '../messages/message.js';
import { addRequest, type RequestUsage } from '../messages/usage.js';
import {
  type Approval,
  type CallState,
  type DelegateIdentity,
  type DelegateProgress,
  type DelegateRecord,
  resultSoFar,
} from './call-record.js';
import type { ModelTurn } from './driver.js';
import {
  initialState,
  latestPosition,
  nextStamp,
  type OfferedTool,
  type RetryCounts,
  type RunRules,
  type RunStart,
  type RunState,
} from './run-state.js';

/** One small change of a run's state. A stored run is a list of these. */
export type Entry =
  | { readonly kind: 'rules'; readonly rules: RunRules }
  /** The next request: the results of the open calls, then `parts`, then the prompt if it is not in the history yet. */
  | {
      readonly kind: 'request';
      readonly createdAt: string;
      readonly parts: readonly RequestPart[];
      readonly retries?: RetryCounts;
    }
  /** A request that takes the run to the end of its conversation, after turns that began later. */
  | { readonly kind: 'catch-up'; readonly createdAt: string; readonly parts: readonly RequestPart[] }
  /** What the user has said on a voice call. It begins a new turn, unless it is the `first` thing that anyone said. */
  | { readonly kind: 'utterance'; readonly message: RequestMessage; readonly first?: boolean }
  /** Takes the place of the message with the same id: its transcript has come late, or it was not heard to its end. */
  | { readonly kind: 'amend'; readonly message: Message }
  /** `provisional`: a validator or a capability may change or reject the text of its response. */
  | { readonly kind: 'step'; readonly provisional?: boolean }
  /** `offered` is left out when it is that of the step before. */
  | {
      readonly kind: 'response';
      readonly message: ResponseMessage;
      readonly offered?: readonly OfferedTool[];
      readonly repeats?: ModelTurn['repeats'];
      readonly missedCall?: string;
    }
  | {
      readonly kind: 'call';
      readonly at: number;
      readonly state: CallState;
      readonly approval?: Approval;
      /** Why a person denied the call, in their own words. */
      readonly reason?: string;
      /** Set only by the Temporal workflow of 0.1.0, whose activities kept their delegates themselves. */
      readonly delegates?: DelegateRecord[];
    }
  | { readonly kind: 'delegate'; readonly at: number; readonly identity: DelegateIdentity; readonly start: RunStart }
  | {
      readonly kind: 'delegate-progress';
      readonly at: number;
      readonly position: number;
      readonly progress: DelegateProgress;
    }
  | { readonly kind: 'accept'; readonly answer: number | 'text' }
  /** What the model wrote in this step does not stand. Like `data`, it changes no state: it is for the journal's readers. */
  | { readonly kind: 'void'; readonly reason: 'output-rejected' | 'response-reset' }
  | DataEntry
  | SummaryEntry
  /** A request of this run or of a delegate. */
  | { readonly kind: 'request-usage'; readonly usage?: RequestUsage; readonly model?: string }
  /** A call of this run or of a delegate has returned a result. */
  | { readonly kind: 'call-usage' }
  | {
      readonly kind: 'capability-state';
      readonly capability: string;
      readonly changed: Readonly<Record<string, Json>>;
      /** The items that lists have gained at their end. */
      readonly appended?: Readonly<Record<string, readonly Json[]>>;
      readonly removed: readonly string[];
    };

/** An entry of a run, or of the delegate that `run` names. */
export type TreeEntry = Entry & { readonly run?: string };

/** An entry of `state`, as it stands in the journal of `root`. */
export function inTree(root: RunState, state: RunState, entry: Entry): TreeEntry {
  return state === root ? entry : { ...entry, run: state.runId };
}

/** What was given to `ctx.emit`. */
export interface DataEntry extends DataEvent {
  /** Whether the response under way had begun. */
  readonly afterText?: boolean;
  /** A call that was open at the time. Set when a run keeps the entry from a turn that it answers anew. */
  readonly during?: string;
}

/** A summary of all that comes before one message, which may be an earlier turn's. */
export interface SummaryEntry {
  readonly kind: 'summary';
  readonly text: string;
  /** The id of that message, or its position if it has none. */
  readonly first: string | number;
  /** The system prompts before that message, so that nothing before it need be read. */
  readonly system: readonly string[];
  readonly basis?: SummaryBasis;
}

/** How the rest of a stored conversation stood for the run that wrote a summary. */
export interface SummaryBasis {
  /** The length of the journal of each other run that had not ended, by its id. */
  readonly open: Readonly<Record<string, number>>;
  /** The latest run, if that began after this one. */
  readonly latest?: string;
}

/** Changes the state by one entry, in time that does not depend on the entries before it. */
export function applyEntry(state: RunState, entry: Entry): void {
  switch (entry.kind) {
    case 'rules':
      state.rules = entry.rules;
      break;
    case 'request': {
      const results: RequestPart[] = state.calls.map((record) => resultSoFar(record, 'ended'));
      // The history keeps this list, and a spread would leave spare room in it.
      const parts = results.concat(entry.parts, state.prompt ?? []);
      if (parts.length > 0) addRequestMessage(state, latestPosition(state) + 1, entry.createdAt, parts);
      state.calls = [];
      state.prompt = undefined;
      state.retries = entry.retries ?? state.retries;
      break;
    }
    case 'catch-up':
      addRequestMessage(state, state.messages.length, entry.createdAt, entry.parts);
      break;
    case 'utterance':
      state.messages.push(entry.message);
      state.messageCount++;
      state.retries = { tools: {}, unknownTool: 0, output: 0 };
      break;
    case 'amend':
      state.messages[state.messages.findLastIndex(({ id }) => id === entry.message.id)] = entry.message;
      break;
    case 'step':
      state.step++;
      break;
    case 'response':
      state.messages.push(entry.message);
      state.messageCount++;
      state.offered = entry.offered ?? state.offered;
      state.missedCall = entry.missedCall;
      state.calls = toolCallsOf(entry.message).map((call, at) => ({
        at,
        call,
        state: { status: 'new' },
        repeats: entry.repeats?.[at] ?? undefined,
        delegates: [],
      }));
      break;
    case 'call': {
      const record = state.calls[entry.at]!;
      record.state = entry.state;
      if (entry.approval) record.approval = entry.approval;
      if (entry.delegates) record.delegates = entry.delegates;
      break;
    }
    case 'delegate':
      state.calls[entry.at]!.delegates.push({ ...entry.identity, state: initialState(entry.start) });
      break;
    case 'delegate-progress': {
      const { hasPaused, output, failure } = entry.progress;
      Object.assign(state.calls[entry.at]!.delegates[entry.position]!, { hasPaused, output, failure });
      break;
    }
    case 'accept':
      state.accepted = entry.answer;
      break;
    case 'void':
    case 'data':
      break;
    case 'summary': {
      const { first, text } = entry;
      const at = typeof first === 'number' ? first : state.messages.findLastIndex(({ id }) => id === first);
      if (state.messages[at]) state.messages[at] = { ...state.messages[at], summary: text };
      break;
    }
    case 'request-usage':
    case 'call-usage':
      addUsage(state, entry);
      break;
    case 'capability-state': {
      const memory = state.capabilities[entry.capability] ?? {};
      for (const [key, value] of Object.entries(entry.changed)) setOwn(memory, key, value);
      for (const [key, items] of Object.entries(entry.appended ?? {})) {
        for (const item of items) (memory[key] as Json[]).push(item);
      }
      for (const key of entry.removed) delete memory[key];
      state.capabilities[entry.capability] = memory;
      break;
    }
    default:
      entry satisfies never;
  }
}

/** An entry that counts a request or a call. */
export type UsageEntry = Extract<Entry, { kind: 'request-usage' | 'call-usage' }>;

/** Counts a request or a call into what a run, or a shared budget, has used. */
export function addUsage(spent: Pick<RunState, 'usage' | 'knownCostUsd'>, entry: UsageEntry): void {
  if (entry.kind === 'call-usage') {
    spent.usage.toolCalls++;
    return;
  }
  addRequest(spent.usage, entry.usage, entry.model);
  spent.knownCostUsd = (spent.knownCostUsd ?? 0) + (entry.usage?.costUsd ?? 0);
}

function addRequestMessage(state: RunState, position: number, createdAt: string, parts: readonly RequestPart[]): void {
  state.messages.splice(position, 0, { kind: 'request', ...nextStamp(state, createdAt), parts });
  state.messageCount++;
}
