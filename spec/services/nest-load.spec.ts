import { expectApart } from '../nestjs/desk.js';

it.each(['express', 'fastify'])('keeps 500 overlapping requests apart on %s', (platform) => expectApart(platform, 500));
