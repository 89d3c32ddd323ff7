import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { loadMcpToolsets, McpToolset } from 'typebound/mcp';
import { toolCall } from 'typebound/testing';
import { failure } from '../support/agents.js';
import { answers, scripted, SERVER } from './calls.js';

const folder = mkdtempSync(join(tmpdir(), 'mcp-'));
const tool = (name, inputSchema: unknown = { type: 'object' }, rest = {}) => ({ name, inputSchema, ...rest });
afterAll(() => rmSync(folder, { recursive: true }));

describe('a tool list', () => {
  it('is read page by page, and again after a change', async () => {
    expect((await answers(scripted(), [['grown'], ['grow'], ['grown']])).map(({ kind }) => kind)).toEqual([
      'retry-feedback',
      'tool-return',
      'tool-return',
    ]);
  });

  it('is refused if it never ends', async () => {
    expect((await failure(answers(scripted({ ENDLESS: '1' }), []))).message).toContain('does not end');
  });

  it('gets names that providers accept', async () => {
    const names = ['a.b', 'a_b', '1st/tool', 'x'.repeat(70), 'x'.repeat(71)];
    const callAll = (_, { tools }) => tools.slice(6).map(({ name }) => toolCall(name));
    const got = await answers(scripted({ TOOLS: JSON.stringify(names.map((name) => tool(name))) }), [callAll]);
    expect(got.map(({ content }) => content)).toEqual(names.map((name) => `ran ${name}`));
    expect(got[1].toolName).toBe('a_b');
    for (const { toolName } of got) expect(toolName).toMatch(/^[A-Za-z_][\w-]{0,63}$/);
  });

  it('reports each bad tool, and offers the rest', async () => {
    const schemas = [null, { type: 'string' }, { $ref: '#/none' }, { $ref: '#' }, { $async: true }, { required: 1 }];
    const bad = [null, tool('pid'), ...schemas.map((schema, at) => tool(`bad${at}`, schema))];
    const either = tool('either', { type: 'object', anyOf: [{ required: ['a'] }, { required: ['b'] }] });
    const onInvalidTool = jest.fn();
    const toolset = scripted({ TOOLS: JSON.stringify([...bad, either]) }, { onInvalidTool });
    const got = await answers(toolset, [['grow'], ['either'], ['either', { a: 1 }]]);
    expect(onInvalidTool.mock.calls.map(([{ tool }]) => tool)).toEqual(bad.map((one) => one?.name ?? ''));
    expect(got.slice(1)).toMatchObject([{ kind: 'retry-feedback' }, { content: 'ran either' }]);
  });

  it('warns of a bad tool by default', async () => {
    const warn = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
    await answers(scripted({ TOOLS: JSON.stringify([tool('odd', 1)]) }), []);
    expect(warn.mock.calls[0][0]).toMatch(/"odd".*left out/);
    warn.mockRestore();
  });
});

it('turns errors and unfit results into answers', async () => {
  const typed = tool('typed', undefined, { outputSchema: { type: 'object', required: ['n'] } });
  const got = await answers(scripted({ TOOLS: JSON.stringify([typed]) }, { toolErrors: 'failed' }), [
    ['reply', { result: { isError: true, content: [{ type: 'text', text: 'No.' }] } }],
    ['reply', { result: { content: 7 } }],
    ['typed', { result: { content: [], structuredContent: {} } }],
    ['reply', { result: { content: [{ type: 'image', data: 'AAAA', mimeType: 'image/tiff' }] } }],
  ]);
  expect(got).toMatchObject([
    { outcome: 'failed', content: 'No.' },
    { outcome: 'failed', content: expect.not.stringContaining('connection') },
    { outcome: 'failed', content: expect.stringContaining('output schema') },
    { content: '[3 bytes of image/tiff, not shown]' },
  ]);
});

it.each([
  [{}, 'either'],
  [{ command: 'a', url: 'http://127.0.0.1' }, 'either'],
  [{ comand: 'a' }, 'command'],
  [{ url: 'localhost:80' }, 'http or https'],
  [{ url: 'http://a:b@127.0.0.1' }, 'credentials'],
  [{ url: 'http://127.0.0.1', headers: { key: undefined } }, 'header "key"'],
  [{ url: 'http://127.0.0.1', headers: new Map() }, 'plain object'],
])('refuses the options %j', (options, message) => {
  expect(() => new McpToolset(options)).toThrow(message);
});

describe('an mcpServers file', () => {
  const load = (text, variables = {}) => {
    writeFileSync(join(folder, 'mcp.json'), text);
    return loadMcpToolsets(join(folder, 'mcp.json'), { variables });
  };

  it('expands variables, skips disabled servers and prefixes names', async () => {
    const mine = { command: '${NODE}', args: [`\${NONE:-${SERVER}}`], env: { PORT: 1 }, autoApprove: [] };
    const text = JSON.stringify({ mcpServers: { 'my server': mine, off: { disabled: true } } }, null, 1);
    const toolsets = await load(`\uFEFF${text.replaceAll('\n', '\r\n')}`, { NODE: process.execPath });
    expect(toolsets).toHaveLength(1);
    expect((await answers(toolsets[0], [['my_server_reply']]))[0].content).toBe('ran reply');
  });

  it.each([
    ['{"key": secret}', /^(?!.*secret).*not valid JSON/],
    ['{}', /mcpServers/],
    ['{"mcpServers":{"a":{"command":"${NONE}"}}}', /server "a".*NONE is not set/],
    ['{"mcpServers":{"a":{"type":"sse"}}}', /"sse" is not supported/],
  ])('refuses %s', (text, message) => expect(load(text)).rejects.toThrow(message));
});
