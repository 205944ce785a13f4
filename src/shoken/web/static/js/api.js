// The token is kept for this origin alone. A cookie would also go to every other port of this machine.

import { h } from "./dom.js";

export const setToken = (token) => localStorage.setItem("token", token.replace(/[^!-~]/g, ""));

export class ApiError extends Error {
  constructor(code, message = "") {
    super(message);
    this.code = code;
  }
}

let waiting = 0;

export async function request(method, path, body) {
  const headers = { Authorization: `Bearer ${localStorage.getItem("token")}` };
  if (body !== undefined && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  document.body.classList.toggle("busy", ++waiting > 0);
  try {
    return await fetch(path, { method, headers, body });
  } catch {
    throw new ApiError("offline");
  } finally {
    document.body.classList.toggle("busy", --waiting > 0);
  }
}

async function checked(method, path, body) {
  const response = await request(method, `/api${path}`, body);
  if (response.ok) return response;
  const { code, message } = await response.json();
  throw new ApiError(code, message);
}

export const call = async (method, path, body) => (await checked(method, path, body)).json();
export const get = (path) => call("GET", path);
export const post = (path, body) => call("POST", path, body);

export async function download(path, body) {
  const response = await checked("POST", path, body);
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: response.headers.get("Content-Disposition").split('"')[1] }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
