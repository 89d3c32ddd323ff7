import { randomBytes } from 'node:crypto';
import { waitFor } from '../support/service.js';

const HOUR = 3_600_000;
const day = (number) => `2026-01-0${number}T00:00:00.000Z`;
const record = (id, rest = {}) => ({ id, agent: 'Shop', pending: [], pausedAt: day(1), data: '{}', ...rest });
const times = (count, work) => Promise.all(Array.from({ length: count }, (_, at) => work(at)));

const AWKWARD = [
  ...['', ' ', 'a', 'A', 'a\0', 'a\0b', '\\u0000', '\ud800', '\udc00', '\ufffd', '😀', '\ufeffa', 'é', 'e\u0301'],
  ...['null', '"a"', '\r\n', "'); DROP TABLE typebound_turns; --", '$1', '__proto__'],
  // Random, so that compression cannot make it fit in an index.
  randomBytes(50_000).toString('hex'),
];

/** What every store must do. `open` gives an empty one. */
export function storeContract(open) {
  let store;
  const listed = async (filter?) => (await store.listPaused(filter)).map(({ id }) => id);
  beforeEach(async () => void (store = await open()));

  it('has nothing under an unknown id, and writes nothing there', async () => {
    expect(await store.claimPaused('a', 0, HOUR)).toBe(false);
    expect(await store.updatePaused(record('a'), 0, HOUR)).toBe(false);
    expect(await store.deletePaused('a', 0)).toBe(false);
    expect(await store.loadPaused('a')).toBeUndefined();
    expect(await store.loadConversation('a')).toBeUndefined();
  });

  it('keeps any string exactly, and apart from those like it', async () => {
    const records = AWKWARD.map((text) => {
      const pending = [{ id: text, name: text, args: { [text]: text }, needs: 'approval' }];
      return record(text, { agent: text, owner: text, data: text, pending });
    });
    for (const one of records) {
      await store.createPaused(one);
      expect(await store.appendConversation(one.id, one.id, one.id)).toBe(true);
    }
    for (const { data, ...run } of records) {
      expect(await store.loadPaused(run.id)).toEqual({ ...run, data, revision: 0 });
      expect(await store.listPaused({ owner: run.id })).toEqual([run]);
      expect(await store.loadConversation(run.id)).toEqual({ owner: run.id, turns: [run.id] });
    }
  });

  it('refuses a write that names an old revision', async () => {
    await store.createPaused(record('a'));
    const changed = record('a', { data: 'new', owner: 'x', pausedAt: day(2) });
    expect(await store.updatePaused(changed, 0, 0)).toBe(true);
    expect(await store.updatePaused(record('a'), 0, 0)).toBe(false);
    expect(await store.claimPaused('a', 0, HOUR)).toBe(false);
    expect(await store.deletePaused('a', 0)).toBe(false);
    expect(await store.loadPaused('a')).toEqual({ ...changed, revision: 1 });
    expect(await listed({ owner: 'x' })).toEqual(['a']);
    expect(await store.deletePaused('a', 1)).toBe(true);
    expect(await listed()).toEqual([]);
  });

  it('gives a lease to one claimant, until it is released', async () => {
    await store.createPaused(record('a'));
    expect((await times(8, () => store.claimPaused('a', 0, 2 ** 31 - 1))).filter(Boolean)).toHaveLength(1);
    expect(await store.claimPaused('a', 1, HOUR)).toBe(false);
    expect(await store.updatePaused(record('a'), 1, 0)).toBe(true);
    expect(await store.claimPaused('a', 2, HOUR)).toBe(true);
  });

  it('lets a lease end, and then shuts its holder out', async () => {
    await store.createPaused(record('a'));
    await store.claimPaused('a', 0, 20.5);
    await waitFor(() => store.claimPaused('a', 1, HOUR), 'the lease to end', 10_000);
    expect(await store.updatePaused(record('a'), 1, HOUR)).toBe(false);
  });

  it('renews a lease with each update', async () => {
    await store.createPaused(record('a'));
    await store.claimPaused('a', 0, 1);
    await store.updatePaused(record('a'), 1, HOUR);
    await store.createPaused(record('later'));
    await store.claimPaused('later', 0, 20);
    await waitFor(() => store.claimPaused('later', 1, 1), 'a longer lease to end', 10_000);
    expect(await store.claimPaused('a', 2, HOUR)).toBe(false);
  });

  it('lists the oldest first, of everyone or of one owner', async () => {
    await store.createPaused(record('c', { pausedAt: day(3), owner: 'x' }));
    await store.createPaused(record('b', { owner: 'x' }));
    await store.createPaused(record('a'));
    await store.claimPaused('b', 0, HOUR);
    expect(await listed()).toEqual(['b', 'a', 'c']);
    expect(await listed({ owner: 'x' })).toEqual(['b', 'c']);
    expect(await listed({ owner: '' })).toEqual([]);
  });

  it('expires old runs, except those being resumed', async () => {
    for (const one of [record('old'), record('held'), record('new', { pausedAt: day(2) })])
      await store.createPaused(one);
    await store.claimPaused('held', 0, HOUR);
    expect(await store.expirePaused(new Date(day(2)))).toBe(1);
    expect(await listed()).toEqual(['held', 'new']);
  });

  it('keeps turns in order, and loses none that come at once', async () => {
    const turns = Array.from({ length: 12 }, (_, at) => `turn ${at}`);
    for (const turn of turns) await store.appendConversation('a', undefined, turn);
    expect(await store.loadConversation('a')).toEqual({ turns });
    await times(12, (at) => store.appendConversation('b', 'x', turns[at]));
    expect((await store.loadConversation('b')).turns.toSorted()).toEqual(turns.toSorted());
  });

  it('deletes a conversation with its turns', async () => {
    await store.appendConversation('a', 'x', 'old');
    expect([await store.deleteConversation('a'), await store.deleteConversation('a')]).toEqual([true, false]);
    await store.appendConversation('a', 'y', 'new');
    expect(await store.loadConversation('a')).toEqual({ owner: 'y', turns: ['new'] });
  });

  it("never takes a wrong filter for a list of everyone's runs", async () => {
    await expect(async () => store.listPaused({ ownr: 'x' })).rejects.toThrow('Did you mean "owner"');
  });

  it('gives a conversation one owner, even in a race', async () => {
    const owners = [undefined, '', 'null', 'x'];
    const accepted = await times(4, (at) => store.appendConversation('a', owners[at], `${at}`));
    const winner = accepted.indexOf(true);
    expect(accepted.filter(Boolean)).toHaveLength(1);
    expect(await store.loadConversation('a')).toEqual({ owner: owners[winner], turns: [`${winner}`] });
  });
}
