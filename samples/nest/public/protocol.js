// The little of the UI message stream protocol that this page needs. With a bundler, useChat does all this.

/** Posts a message, and yields the chunks of the reply. */
export async function* post(id, message, signal) {
  const headers = { 'content-type': 'application/json' };
  const response = await fetch('api/chat', { method: 'POST', headers, body: JSON.stringify({ id, message }), signal });
  if (!response.ok) throw new Error(await response.text());
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const events = (rest + read.value).split('\n\n');
    rest = events.pop();
    for (const event of events) if (event.startsWith('data: {')) yield JSON.parse(event.slice('data: '.length));
  }
}

/** Adds a chunk to the parts of the assistant's message. */
export function apply(parts, { type, ...chunk }) {
  const text = parts.findLast(({ id }) => id === chunk.id);
  const tool = parts.find(({ toolCallId }) => toolCallId === chunk.toolCallId);
  switch (type) {
    case 'text-start':
    case 'reasoning-start':
      return parts.push({ type: type.replace('-start', ''), id: chunk.id, text: '' });
    case 'text-delta':
    case 'reasoning-delta':
      return (text.text += chunk.delta);
    case 'text-end':
      return chunk.providerMetadata?.typebound?.withdrawn && parts.splice(parts.indexOf(text), 1);
    case 'data-retry':
      return parts.push({ type: 'note', text: 'Trying again.' });
    case 'tool-input-available':
      return tool ?? parts.push({ type: 'tool', state: 'input-available', ...chunk });
    case 'tool-approval-request':
      return Object.assign(tool, { state: 'approval-requested', approval: { id: chunk.approvalId } });
    case 'tool-output-available':
    case 'tool-output-error':
    case 'tool-output-denied':
      return Object.assign(tool, chunk, { state: type.replace('tool-', '') });
    case 'error':
      throw new Error(chunk.errorText);
  }
}
