/** Puts questions to the worker one at a time, and remembers the latest answers. */

import type { Reply, Request } from "./messages";

const ANSWERS_KEPT = 48;

/** The command failed, and this is what it would have printed. */
export class Refusal extends Error {}

/** Whoever asked had moved on before the question's turn came. */
export class Abandoned extends Error {}

export class Engine {
  private readonly worker: Worker;
  private readonly replies = new Map<string, Reply>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(script: string) {
    this.worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  }

  async load(letters: string, size: number): Promise<unknown> {
    return parsed(await this.send({ letters, size }));
  }

  /** `words` follow "dwell" on a command line. */
  async ask(words: string[], isWanted: () => boolean = () => true): Promise<unknown> {
    const key = JSON.stringify(words);
    const inTurn = async (): Promise<Reply> => {
      if (!isWanted()) throw new Abandoned();
      const reply = this.replies.get(key) ?? (await this.send({ words }));
      this.replies.set(key, reply);
      for (const oldest of [...this.replies.keys()].slice(0, -ANSWERS_KEPT)) this.replies.delete(oldest);
      return reply;
    };
    const known = this.replies.get(key);
    if (known) return parsed(known);
    const reply = this.turn.then(inTurn);
    this.turn = reply.catch(() => null);
    return parsed(await reply);
  }

  private send(request: Request): Promise<Reply> {
    return new Promise((resolve) => {
      this.worker.onmessage = ({ data }: MessageEvent<Reply>) => resolve(data);
      this.worker.onerror = ({ message }) => resolve({ error: message });
      this.worker.postMessage(request);
    });
  }
}

function parsed(reply: Reply): unknown {
  if ("error" in reply) throw new Refusal(reply.error);
  return JSON.parse(reply.json);
}
