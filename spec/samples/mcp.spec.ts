import { sample } from '../support/process.js';

describe('npm run sample:mcp', () => {
  it('calls a toolset class that another process serves over stdio', async () => {
    const { code, stdout, stderr } = await sample('mcp');
    expect([code, stderr]).toEqual([0, '']);
    expect(stdout).toMatch(/result +warehouse_count {"item":"hinges","count":8}\nmodel +There are 8 in stock/);
  });

  it("shows the server's error as feedback", async () => {
    expect((await sample('mcp', ['Any', 'nails?'])).stdout).toMatch(/retry +No such item[^]*do not stock/);
  });
});
