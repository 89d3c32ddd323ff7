import type { Decision, ToolOutcome } from '../../context/approval.js';
import type { OutputCandidate } from '../../context/capability.js';
import type { ProgressEvent } from '../../context/run-event.js';
import type { ResponseMessage, ToolCallPart } from '../../messages/message.js';
import type { Validated } from '../../schema/validation/validate.js';
import type { Budget } from './budget.js';
import type { OfferedTool, RunState } from './run-state.js';

/** A model's response, with the tools that it was offered. */
export interface ModelTurn {
  readonly response: ResponseMessage;
  readonly offered: readonly OfferedTool[];
}

/** Everything that the nodes cannot do themselves. Each call is one effect, which can be recorded or run elsewhere. */
export interface Driver {
  systemPrompts(): Promise<readonly string[]>;
  /** Sends the state's history. */
  requestModel(): Promise<ModelTurn>;
  callTool(call: ToolCallPart, decision?: Decision): Promise<ToolOutcome>;
  /** The value of a valid output means nothing to the nodes; they only hand it on. */
  validateOutput(candidate: OutputCandidate): Promise<Validated>;
}

/** What every node is given. */
export interface Loop {
  readonly state: RunState;
  readonly driver: Driver;
  readonly budget: Budget;
  /** Set when the run is streamed. */
  readonly emit?: (event: ProgressEvent) => unknown;
  /** Set when the state must be stored as the run goes, so that a crash repeats no call and loses no result. */
  readonly save?: () => Promise<void>;
}
