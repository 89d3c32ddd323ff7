import { Controller, Post, Req, Res } from '@nestjs/common';
import type { Response } from 'express';
import type { SessionRequest } from './session.js';
import { SupportService } from './support.service.js';

@Controller('api')
export class SupportController {
  constructor(private readonly support: SupportService) {}

  @Post('chat')
  chat(@Req() request: SessionRequest, @Res() response: Response): Promise<void> {
    return this.support.chat(request).send(response);
  }
}
