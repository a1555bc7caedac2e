/** Puts questions to a worker one at a time, and remembers the latest answers. */

import type { Reply, Request } from "./messages";

const ANSWERS_KEPT = 48;
/** The bytes of a profile for which slow questions get a worker of their own: large enough to hold a filter up, and small enough to keep twice. */
const SECOND_WORKER = { from: 1.5e6, to: 15e6 };

/** The command failed, and this is what it would have printed. */
export class Refusal extends Error {}

/** Whoever asked had moved on before the question's turn came. */
export class Abandoned extends Error {}

class Queue {
  private readonly worker: Worker;
  private readonly replies = new Map<string, Reply>();
  private turn: Promise<unknown> = Promise.resolve();

  constructor(script: string) {
    this.worker = new Worker(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
  }

  async load(letters: string, size: number): Promise<unknown> {
    const reply = this.send({ letters, size });
    this.turn = reply;
    return parsed(await reply);
  }

  async ask(words: string[], isWanted: () => boolean): Promise<unknown> {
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

/** These come late on their screens. On a large profile they take seconds. */
function isSlow([command, option, view]: string[]): boolean {
  return command === "explain" || command === "whatif" || (option === "--view" && ["loops", "critical", "threads", "concurrency"].includes(view));
}

export class Engine {
  private readonly quick: Queue;
  private slow: Queue | undefined;

  constructor(
    private readonly script: string,
    private readonly letters: string,
    private readonly size: number,
  ) {
    this.quick = new Queue(script);
  }

  /** Gives the manifest. */
  load(): Promise<unknown> {
    return this.quick.load(this.letters, this.size);
  }

  /** `words` follow "dwell" on a command line. */
  ask(words: string[], isWanted = (): boolean => true): Promise<unknown> {
    if (!isSlow(words) || this.size < SECOND_WORKER.from || this.size > SECOND_WORKER.to) return this.quick.ask(words, isWanted);
    if (!this.slow) (this.slow = new Queue(this.script)).load(this.letters, this.size).catch(() => null);
    return this.slow.ask(words, isWanted);
  }
}

function parsed(reply: Reply): unknown {
  if ("error" in reply) throw new Refusal(reply.error);
  return JSON.parse(reply.json);
}
