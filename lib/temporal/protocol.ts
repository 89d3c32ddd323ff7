// What the client, the workflow and the activities say to each other. Runs in flight have all of it in their histories.
import type { Decision } from '../context/approval.js';
import type { OutputCandidate } from '../context/capability.js';
import type { Limits, RunOptions } from '../context/run-options.js';
import type { Message, ToolCallPart } from '../messages/message.js';
import type { Prompt } from '../messages/prompt.js';
import type { PendingCall } from '../messages/run-errors.js';
import type { StoredError } from '../messages/stored-error.js';
import type { Usage } from '../messages/usage.js';
import type { StoredOutput } from '../output/stored-output.js';
import type { Delegation, RunState } from '../run/loop/run-state.js';

/** The names that Temporal knows the workflow and its messages by. */
export const NAMES = { workflow: 'typeboundRun', status: 'status', settle: 'settle', delegate: 'delegate' } as const;

/** How a run uses Temporal. It is fixed when the run starts, so that every worker replays it alike. */
export interface Policy {
  /** How often a step is tried, after a transient model error or the loss of its worker. Default 10. */
  readonly maxAttempts: number;
  /** The wait before the second attempt. It doubles each time, up to 60 times as long. Default 1 second. */
  readonly retryDelayMs: number;
  /** How long a worker may be silent before its step goes to another. Default 30 seconds. */
  readonly heartbeatTimeoutMs: number;
  /** The most JSON that a run hands to Temporal at once. Raise it if a payload codec shrinks it. Default 2,000,000. */
  readonly maxPayloadBytes: number;
  /** The run continues as new at this many events, or sooner if the server suggests it. Default 4,000. */
  readonly maxHistoryEvents: number;
}

/** What a worker needs, beside the state, to rebuild a run. */
export interface RunSpec {
  readonly agent: string;
  readonly options: Pick<RunOptions, 'perRun' | 'settings' | 'retries' | 'instructions'> & {
    readonly model?: string;
    /** `Infinity` arrives as null. */
    readonly limits?: { readonly [K in keyof Limits]: number | null };
  };
}

/** What a run begins with. */
export interface Opening {
  readonly prompt?: Prompt;
  readonly history?: readonly Message[];
}

/** A run that a worker has set up. */
export interface Begun {
  readonly state: RunState;
  /** Most agents have none, which saves them an activity. */
  readonly hasSystemPrompts: boolean;
}

/** The workflow's argument, at first and each time that it continues as new. */
export interface WorkflowInput {
  readonly spec: RunSpec;
  readonly policy: Policy;
  readonly from: Opening | Begun;
}

/** What the workflow returns. */
export interface WorkflowResult extends Pick<RunState, 'runId' | 'usage' | 'messages' | 'firstNew' | 'answers'> {
  readonly output: StoredOutput;
}

/** The answer to the status query. */
export interface Progress {
  readonly step: number;
  readonly usage: Usage;
  readonly pending: readonly PendingCall[];
}

/** One call of a method of the loop's driver. */
export type Effect =
  | { readonly kind: 'systemPrompts' | 'requestModel' }
  | { readonly kind: 'callTool'; readonly call: ToolCallPart; readonly decision?: Decision }
  | { readonly kind: 'validateOutput'; readonly candidate: OutputCandidate };

/** Where a delegate's live objects are: in the process of the step that delegated, which has a queue of its own. */
export interface Home {
  readonly taskQueue: string;
  readonly key: string;
  /** When the server scheduled that attempt of the step. A later attempt takes the delegate over. */
  readonly since: number;
}

/** The argument of the activity that sets a run up. */
export interface BeginInput extends Opening {
  readonly runId: string;
  readonly spec: RunSpec;
  readonly maxPayloadBytes: number;
}

/** The argument of the activity of an effect. */
export interface StepInput {
  /** The same in every attempt. */
  readonly stepId: string;
  readonly run: RunSpec | Home;
  readonly state: RunState;
  readonly effect: Effect;
  readonly maxPayloadBytes: number;
}

/** What an effect gave, and what it changed in the state. */
export interface StepResult {
  readonly value: unknown;
  readonly capabilities: RunState['capabilities'];
  /** The delegates of a call that waits. */
  readonly delegations: Delegation[];
}

/** A step's signal that it needs a delegate run, or after a retry, needs it again. */
export interface DelegateRequest extends Begun {
  readonly stepId: string;
  /** The same in every attempt of the step. */
  readonly id: string;
  readonly home: Home;
}

/** How a delegate ended, for the step that waits for it. */
export interface Delivery {
  readonly key: string;
  readonly parentUsage: Usage;
  readonly ended: { readonly state?: RunState } & ({ readonly output: StoredOutput } | { readonly error: StoredError });
}

/** The name of an activity. The prefix keeps it apart from a worker's own. */
export const activityName = (kind: Effect['kind'] | 'begin' | 'deliver'): string => `typebound.${kind}`;
