// One process of an application. It says when it is ready, so that several can be set off at the same moment.
import { Pool } from 'pg';
import { PostgresStore } from 'typebound/store';
import { openShop } from './shop.js';

const pool = new Pool({ connectionString: process.argv[2], max: 3 });

process.on('disconnect', () => process.exit());
process.on('message', ({ method, args, leaseMs, hang }) => {
  const pay = async () => {
    await pool.query('INSERT INTO payments DEFAULT VALUES');
    if (hang) await new Promise(() => {});
  };
  const shop = openShop(new PostgresStore(pool), pay, leaseMs);
  shop[method](...args).then(
    ({ output }) => process.send(output),
    (error) => process.send(error.code === 'store-error' ? error.message : error.code),
  );
});
void pool.query('SELECT 1').then(() => process.send('ready'));
