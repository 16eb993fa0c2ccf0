// Calls to the server.

let key = "";

/** A `status` of 0 means that the server could not be reached. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function address(route, query) {
  return `api/${route}?${new URLSearchParams({ key, ...query })}`;
}

export async function call(route, query = {}, body = undefined) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  let response, content;
  try {
    response = await fetch(address(route, query), body === undefined ? {} : post);
    content = response.status < 500 ? await response.json() : { error: "The server failed. Its terminal says why." };
  } catch {
    throw new Refusal("The server does not answer. Start codbench annotate again, and keep this page open.", 0);
  }
  if (!response.ok) throw new Refusal(content.error, response.status);
  return content;
}

export async function connect() {
  const settings = await call("settings");
  key = settings.key;
  return settings;
}
