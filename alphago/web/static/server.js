// Talking to the server. Its complaints become Errors.

const tab = crypto.randomUUID(); // New at each load, so a duplicated tab gets its own searches.
const SILENT = "the server does not answer; the game is kept";
const PATIENCE = 60_000; // Milliseconds, for anything but a search.
const RETRY = 1000;

function silence() {
  throw new Error(SILENT);
}

async function send(route, body, signal) {
  const raw = body instanceof Blob;
  const response = await fetch(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": raw ? "application/octet-stream" : "application/json" },
    body: raw ? body : JSON.stringify(body),
    signal,
  }).catch(silence);
  if (!response.ok) throw new Error((await response.json().catch(silence)).error);
  return response;
}

export async function ask(route, body = {}) {
  return (await send(route, body, AbortSignal.timeout(PATIENCE))).json().catch(silence);
}

// Awaits `receive` with each message of a search, which the server ends if `signal` aborts.
async function listen(route, body, signal, receive) {
  const response = await send(route, { ...body, tab }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (;;) {
    const { value, done } = await reader.read().catch(silence);
    if (done) silence();
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    for (const message of lines.filter(Boolean).map((line) => JSON.parse(line))) {
      if (message.done || signal.aborted) return;
      if (message.error) throw new Error(message.error);
      await receive(message);
    }
  }
}

// One search at a time. It is left alone for as long as it is wanted, and is tried until it is done.
export class Errand {
  news = {}; // All that it has said so far.
  trouble = ""; // Why it is waiting to try again.
  #key = null;
  #controller = new AbortController();
  #onNews;

  constructor(onNews) {
    this.#onNews = onNews;
  }

  // `wish` is null, or has a `key` that tells it from others, a `route`, a function that gives the
  // `body`, and perhaps one to `receive` each message.
  want(wish) {
    const key = wish && JSON.stringify([wish.route, wish.key]);
    if (key === this.#key) return;
    this.#controller.abort();
    [this.#key, this.#controller, this.news, this.trouble] = [key, new AbortController(), {}, ""];
    if (wish) this.#run(wish, this.#controller.signal);
  }

  async #run({ route, body, receive }, signal) {
    while (!signal.aborted) {
      try {
        return await listen(route, body(), signal, (message) => {
          Object.assign(this.news, message);
          this.trouble = "";
          return receive ? receive(message, signal) : this.#onNews();
        });
      } catch (error) {
        if (signal.aborted) return;
        this.trouble = error.message;
        this.#onNews();
        await new Promise((resolve) => setTimeout(resolve, RETRY));
      }
    }
  }
}
