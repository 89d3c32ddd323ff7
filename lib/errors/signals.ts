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
