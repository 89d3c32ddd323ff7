import type { ProgressEvent } from '../../context/run-event.js';
import type { ResponseMessage, ToolCallPart } from '../../messages/message.js';
import type { ToolAnswer } from '../../messages/tool-answers.js';
import type { OutputCandidate } from '../../output/validate-output.js';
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
  callTool(call: ToolCallPart): Promise<ToolAnswer>;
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
}
