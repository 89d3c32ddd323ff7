import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { freePort, startService, waitFor } from '../../support/service.js';

/** A development server on loopback, with a client. With `onDisk`, it can be killed and started again. */
export async function startTemporal({ onDisk = false } = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'typebound-temporal-'));
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = ['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', port, '--log-level', 'error'];
  // The server is killed, not the machine, so its writes need not wait for the disk.
  const pragmas = ['--sqlite-pragma', 'journal_mode=WAL', '--sqlite-pragma', 'synchronous=OFF'];
  if (onDisk) args.push('--db-filename', join(folder, 'temporal.db'), ...pragmas);
  const start = () => startService('temporal', args, (log) => log.includes(`:${port}`));
  let service = await start();
  const connection = await waitFor(() => Connection.connect({ address }), 'a connection');
  return {
    address,
    connection,
    client: new Client({ connection }),
    async restart() {
      await service.stop('SIGKILL');
      service = await start();
    },
    async stop() {
      await connection.close();
      await service.stop('SIGKILL');
      rmSync(folder, { recursive: true, force: true });
    },
  };
}

/** The histories of a run: its first, and one for each time that it continued as new. */
export async function historiesOf(client, id) {
  const { raw } = await client.workflow.getHandle(id).describe();
  const histories = [];
  for (let runId = raw.workflowExecutionInfo.firstRunId; runId;) {
    const history = await client.workflow.getHandle(id, runId).fetchHistory();
    histories.push(history);
    runId = history.events.at(-1).workflowExecutionContinuedAsNewEventAttributes?.newExecutionRunId;
  }
  return histories;
}

/** The activities in a history, with their input and the attempt that ended them. */
export function activitiesOf({ events }) {
  return events.flatMap(({ eventId, activityTaskScheduledEventAttributes: scheduled }) => {
    if (!scheduled) return [];
    const find = (key) => events.find((event) => String(event[key]?.scheduledEventId) === String(eventId))?.[key];
    return {
      name: scheduled.activityType.name.replace('typebound.', ''),
      input: JSON.parse(Buffer.from(scheduled.input.payloads[0].data).toString()),
      attempt: find('activityTaskStartedEventAttributes')?.attempt,
      completedBy: find('activityTaskCompletedEventAttributes')?.identity,
    };
  });
}
