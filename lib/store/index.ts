export type { Database } from './database.js';
export { PostgresStore } from './postgres-store.js';
