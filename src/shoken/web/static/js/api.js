// The token is kept for this origin alone. A cookie would also go to every other port of this machine.

import { h } from "./dom.js";
import { language } from "./i18n.js";
import { startWaiting } from "./progress.js";

export class ApiError extends Error {
  /** `more` may have a `cause` with its `parameters`, and the `file` at fault. */
  constructor(code, { message = "", ...more } = {}) {
    super(message);
    Object.assign(this, more, { code });
  }
}

/** Keep a token if the server takes it, so that a wrong one never displaces the one that other tabs work with. */
export async function adoptToken(given) {
  const token = given.replace(/[^!-~]/g, "");
  const { ok } = await request("GET", "/api/about", undefined, token);
  if (ok) localStorage.setItem("token", token);
  return ok;
}

async function send(method, path, body, token, headers = {}) {
  headers.Authorization = `Bearer ${token}`;
  if (body !== undefined && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  try {
    return await fetch(path, { method, headers, body });
  } catch {
    throw new ApiError("offline");
  }
}

/** The page shows progress until `read` has the whole answer. */
export async function request(method, path, body, token = localStorage.getItem("token"), read = (own) => own) {
  const name = crypto.randomUUID();
  const done = startWaiting(async () => (await send("GET", `/api/progress/${name}`, undefined, token)).json());
  try {
    return await read(await send(method, path, body, token, { "Shoken-Work": name }));
  } finally {
    done();
  }
}

const checked = (method, path, body, read) =>
  request(method, `/api${path}`, body, undefined, async (response) => {
    if (response.ok) return read(response);
    const problem = await response.json();
    throw new ApiError(problem.code, problem);
  });

export const call = (method, path, body) => checked(method, path, body, (response) => response.json());
export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);

export const download = (path, body) => checked("POST", `${path}?headings=${language}`, body, save);

async function save(response) {
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: response.headers.get("Content-Disposition").split('"')[1] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
