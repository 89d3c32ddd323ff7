import { AsyncLocalStorage } from 'node:async_hooks';
import { type CallHandler, type ExecutionContext, Injectable, type NestInterceptor } from '@nestjs/common';
import { catchError, type Observable, throwError } from 'rxjs';
import { ownHttpException } from './http-exception.js';

/** What the running code works for. */
export interface Caller {
  readonly request?: object;
  /** The run whose tool or hook is running. */
  readonly run?: AbortController;
}

/** Carries the {@link Caller} through one application's asynchronous calls. */
@Injectable()
export class CallerStorage extends AsyncLocalStorage<Caller> {}

/**
 * Makes each handler's request known to the runs that it starts. It is not a middleware, since a body parser can lose
 * the asynchronous context, and Fastify gives a middleware another object than it gives guards.
 */
@Injectable()
export class RequestInterceptor implements NestInterceptor {
  constructor(private readonly callers: CallerStorage) {}

  intercept(context: ExecutionContext, next: CallHandler<unknown>): Observable<unknown> {
    const handled = this.callers.run({ request: requestOf(context) }, () => next.handle());
    // Unwrapped here, so that the application's own filters for that exception apply.
    return handled.pipe(catchError((error: unknown) => throwError(() => ownHttpException(error) ?? error)));
  }
}

function requestOf(context: ExecutionContext): object | undefined {
  return context.getType() === 'http' ? context.switchToHttp().getRequest<object>() : undefined;
}
