// Asks the worker, one question at a time. Only the newest question waits its turn.

import type { Protocol, Reply } from "./protocol.ts";

/** The worker's source. */
declare const WORKER: string;

/** A newer question waits this long before the running one is abandoned. */
const PATIENCE_MS = 400;

const workerAddress = URL.createObjectURL(new Blob([WORKER], { type: "text/javascript" }));

/** Why a question has no answer, when a newer one took its place. */
export class Superseded extends Error {}

interface Job {
  question: object;
  resolve(answer: unknown): void;
  reject(error: Error): void;
}

export class Core {
  #worker: Worker | undefined;
  #running: Job | undefined;
  #waiting: Job | undefined;
  #deadline: number | undefined;

  ask<Name extends keyof Protocol>(
    ask: Name,
    question: Protocol[Name]["question"],
  ): Promise<Protocol[Name]["answer"]> {
    return new Promise((resolve, reject) => {
      this.#waiting?.reject(new Superseded());
      this.#waiting = { question: { ask, ...question }, resolve, reject };
      if (this.#running) this.#deadline ??= window.setTimeout(() => this.#abandon(), PATIENCE_MS);
      else this.#next();
    });
  }

  #next(): void {
    clearTimeout(this.#deadline);
    this.#running = this.#waiting;
    this.#waiting = this.#deadline = undefined;
    if (!this.#running) return;
    this.#worker ??= this.#start();
    this.#worker.postMessage(this.#running.question);
  }

  #start(): Worker {
    const worker = new Worker(workerAddress);
    const settle = (reply: Reply) => {
      if (worker !== this.#worker) return;
      if ("error" in reply) this.#running?.reject(new Error(reply.error));
      else this.#running?.resolve(reply.answer);
      this.#next();
    };
    worker.onmessage = ({ data }) => settle(data);
    worker.onerror = () => settle({ error: "this browser did not start the solvers" });
    return worker;
  }

  #abandon(): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#running?.reject(new Superseded());
    this.#next();
  }
}
