// Talking to the server. Its complaints become Errors.

const tab = crypto.randomUUID(); // New at each load, so a duplicated tab gets its own searches.

export async function send(route, body, signal) {
  const raw = body instanceof Blob;
  const response = await fetch(`api/${route}`, {
    method: "POST",
    headers: { "Content-Type": raw ? "application/octet-stream" : "application/json" },
    body: raw ? body : JSON.stringify(body),
    signal,
  }).catch((error) => {
    throw signal?.aborted ? error : new Error("the server does not answer; the game is kept");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

export async function ask(route, body = {}, signal = undefined) {
  return (await send(route, body, signal)).json();
}

// Calls `receive` with each message of a search, which the server ends if `signal` aborts.
export async function listen(route, body, signal, receive) {
  const response = await send(route, { ...body, tab }, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop();
    for (const message of lines.filter(Boolean).map((line) => JSON.parse(line))) {
      signal.throwIfAborted();
      if (message.error) throw new Error(message.error);
      receive(message);
    }
  }
}
