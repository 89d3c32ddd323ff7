import { sse } from '../../support/server.js';

const usageMetadata = {
  promptTokenCount: 30,
  cachedContentTokenCount: 20,
  candidatesTokenCount: 7,
  thoughtsTokenCount: 5,
};
const errorBody = { error: { code: 503, message: 'Overloaded', status: 'UNAVAILABLE' } };
const candidates = (parts, finishReason?) => [{ content: { role: 'model', parts }, finishReason }];
const finishOf = ({ ending }) => ({ length: 'MAX_TOKENS', blocked: 'SAFETY' })[ending] ?? 'STOP';
const partsOf = ({ thinking, signature, text, calls }, split = (whole) => [whole]) => [
  ...(thinking ? [{ text: thinking, thought: true, thoughtSignature: calls ? undefined : signature }] : []),
  ...(text ? split(text).map((piece) => ({ text: piece })) : []),
  ...(calls ?? []).map((functionCall, at) => ({ functionCall, thoughtSignature: at ? undefined : signature })),
];
const fieldOf = (content, field) => content?.parts.flatMap((part) => part[field] ?? []) ?? [];

function check(contents) {
  const refuse = (problem) => {
    throw new Error(`Gemini would refuse ${problem}: ${JSON.stringify(contents)}`);
  };
  const namesOf = (content, field) => String(fieldOf(content, field).map(({ id, name }) => `${name}#${id}`));
  if (contents.at(-1)?.role !== 'user') refuse('a request that does not end with the user');
  contents.forEach((content, at) => {
    const { parts } = content;
    const call = parts.find((part) => part.functionCall);
    const answers = fieldOf(content, 'functionResponse');
    if (parts.every((part) => part.text === '')) refuse('an empty turn');
    if (call && !call.thoughtSignature) refuse('a first call with no signature');
    if (call && contents[at - 1]?.role !== 'user') refuse("a call that does not follow a user's turn");
    if (answers.length > 0 && answers.length < parts.length) refuse('function responses among other parts');
    if (namesOf(content, 'functionResponse') !== namesOf(contents[at - 1], 'functionCall')) refuse('unmatched calls');
  });
}

/** The server's side of generateContent, with the rules of Gemini 3 and Vertex AI. */
export const wire = {
  model: 'google:gemini-3-flash-preview',
  keyVariable: 'GEMINI_API_KEY',
  files: ['image/png', 'application/pdf', 'audio/wav'],
  errorBody,
  errorEvent: sse(errorBody),

  plain: (reply) => ({ candidates: candidates(partsOf(reply), finishOf(reply)), usageMetadata }),

  stream: (reply) => [
    ...partsOf(reply, (text) => [text.slice(0, 3), text.slice(3)]).map((part) =>
      sse({ candidates: candidates([part]) }),
    ),
    sse({ candidates: candidates([{ text: '' }], finishOf(reply)), usageMetadata }),
  ],

  read({ url, body }) {
    check(body.contents);
    const all = (field) => body.contents.flatMap((content) => fieldOf(content, field));
    return {
      streamed: url.endsWith(':streamGenerateContent?alt=sse'),
      system: body.systemInstruction?.parts[0].text,
      calls: all('functionCall'),
      results: all('functionResponse').map(({ id, response }) => ({ id, content: response.output ?? response.error })),
      tools: (body.tools?.[0].functionDeclarations ?? []).map((f) => ({
        name: f.name,
        schema: f.parametersJsonSchema,
      })),
      forced: body.toolConfig?.functionCallingConfig.mode === 'ANY',
      schema: body.generationConfig.responseJsonSchema,
      maxTokens: body.generationConfig.maxOutputTokens,
    };
  },
};
