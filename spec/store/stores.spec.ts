// The contract runs on PGlite and on a Postgres server in spec/services/postgres.spec.ts.
import { MemoryStore } from 'typebound';
import { PostgresStore } from 'typebound/store';
import { storeContract } from './contract.js';

describe('MemoryStore', () => storeContract(() => new MemoryStore()));

describe('PostgresStore', () => {
  it.each([undefined, 'postgres://app:secret@db/app', { password: 'secret' }, Promise.resolve()])(
    'refuses %p as a database, without showing it',
    (given) => {
      expect(() => new PostgresStore(given as never)).toThrow(/^(?!.*secret).*a pg pool or a PGlite/);
    },
  );

  it.each([
    ['listPaused', 'x'],
    ['listPaused', { ownr: 'x' }],
    ['listPaused', { owner: null }],
    ['expirePaused', Date.now()],
    ['expirePaused', new Date(NaN)],
  ])('refuses bad input to %s before any query', async (method, input) => {
    const store = new PostgresStore({ query: () => Promise.reject(new Error('queried')) });
    await expect(store[method](input)).rejects.toMatchObject({ code: 'invalid-option' });
  });
});
