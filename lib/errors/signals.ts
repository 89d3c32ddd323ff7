import { brandError } from './brand.js';

/** Throw it from a tool or a validator to have the model try again. The model sees the message; it costs a retry. */
export class ModelRetry extends Error {
  static {
    brandError(this, 'ModelRetry');
  }

  constructor(message: string) {
    super(message);
  }
}

/** Throw it from a tool to tell the model that the call failed. The model sees the message; it costs no retry. */
export class ToolFailed extends Error {
  static {
    brandError(this, 'ToolFailed');
  }

  constructor(message: string) {
    super(message);
  }
}

/** Throw it from a tool to hand the call to an outside system. The run pauses until `results` brings the answer. */
export class CallDeferred extends Error {
  static {
    brandError(this, 'CallDeferred');
  }

  /** `metadata`, such as a job id, is listed with the pending call and never goes to the model. */
  constructor(readonly metadata?: unknown) {
    super('The call was deferred.');
  }
}
