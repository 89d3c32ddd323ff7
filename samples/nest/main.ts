import { join } from 'node:path';
import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestExpressApplication } from '@nestjs/platform-express';
import { MemoryStore } from 'typebound';
import { TypeboundModule } from 'typebound/nestjs';
import { main, pickModel } from '../support/command-line.js';
import { shopBrain } from './brain.js';
import { OrdersService } from './orders.service.js';
import { Customer, session } from './session.js';
import { SupportAgent } from './support.agent.js';
import { SupportController } from './support.controller.js';
import { SupportService } from './support.service.js';

@Module({ controllers: [SupportController], providers: [SupportService, SupportAgent, OrdersService, Customer] })
class SupportModule {}

main(async (_, named) => {
  const model = await pickModel(named, shopBrain, 40);

  @Module({ imports: [TypeboundModule.forRoot({ model, store: new MemoryStore() }), SupportModule] })
  class AppModule {}

  const app = await NestFactory.create<NestExpressApplication>(AppModule, { logger: ['warn'] });
  app.use(session);
  // This file runs from build/samples/nest, and the page needs no build.
  app.useStaticAssets(join(__dirname, '../../../samples/nest/public'));
  app.enableShutdownHooks();
  try {
    await app.listen(Number(process.env.PORT ?? 3000), '127.0.0.1');
    console.log(`Open ${await app.getUrl()}`);
  } catch (error) {
    console.error(`${String(error)}\nChoose another port with the PORT environment variable.`);
    process.exitCode = 1;
  }
});
