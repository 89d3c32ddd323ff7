import { Ajv2020 } from 'ajv/dist/2020.js';
import { fullFormats } from 'ajv-formats/dist/formats.js';

/** An independent check of a value against a JSON Schema. It throws if the schema is not valid. */
export const compile = (schema) => new Ajv2020({ formats: fullFormats, strictTuples: false }).compile(schema);
