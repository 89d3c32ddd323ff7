import 'reflect-metadata';

export { TypeboundExceptionFilter } from './exception.filter.js';
export { toHttpException } from './http-exception.js';
export {
  TYPEBOUND_MODEL,
  type TypeboundAsyncOptions,
  TypeboundModule,
  type TypeboundOptions,
} from './typebound.module.js';

declare module '../context/run-options.js' {
  // eslint-disable-next-line @typescript-eslint/no-unused-vars -- a merged interface must repeat its parameters
  interface RunOptions<Deps> {
    /** Under `TypeboundModule`, what request-scoped providers get as `REQUEST`. Default: the request being handled. */
    readonly request?: object;
  }
}
