// Runs the WebAssembly module off the page's thread, so that no computation can freeze the page.

/** The module, compressed, in base 64. */
declare const MODULE: string;

interface Exports {
  memory: WebAssembly.Memory;
  reserve(length: number): number;
  answer(): number;
  length(): number;
}

async function load(): Promise<Exports> {
  const packed = await fetch(`data:;base64,${MODULE}`);
  const unpacked = new Response(packed.body?.pipeThrough(new DecompressionStream("gzip")));
  const { instance } = await WebAssembly.instantiate(await unpacked.arrayBuffer());
  return instance.exports as unknown as Exports;
}

function call(core: Exports, question: unknown): unknown {
  const bytes = new TextEncoder().encode(JSON.stringify(question));
  // A call can replace the memory's buffer, so each address is asked for first.
  const inbox = core.reserve(bytes.length);
  new Uint8Array(core.memory.buffer, inbox).set(bytes);
  const outbox = core.answer();
  const reply = new Uint8Array(core.memory.buffer, outbox, core.length());
  return JSON.parse(new TextDecoder().decode(reply));
}

let loading: Promise<Exports> | undefined;

addEventListener("message", async ({ data }) => {
  try {
    loading ??= load();
    postMessage(call(await loading, data));
  } catch (error) {
    // A module that has trapped is in no state to answer again.
    loading = undefined;
    postMessage({ error: `the solvers failed in this browser (${error})` });
  }
});
