// PGlite loads its WebAssembly with import(), which jest's VM forbids, so it answers queries from this process.
import { PGlite } from '@electric-sql/pglite';

const database = new PGlite();

process.on('disconnect', () => process.exit());
process.on('message', ({ id, method, args }) =>
  database[method](...args).then(
    ({ rows }) => process.send({ id, rows }),
    ({ message, code }) => process.send({ id, error: { message, code } }),
  ),
);
