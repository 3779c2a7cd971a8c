// Requests to the server, with the token and the user that the page acts for.

import { byId } from "./dom.js";

const TOKEN = "star.token";

export const session = { user: "", hasToken: () => localStorage.getItem(TOKEN) !== null };

let signingIn = null;

function signIn() {
  signingIn ??= new Promise((resolve) => {
    const dialog = byId("sign-in");
    byId("token-fault").textContent = session.hasToken() ? "That token is not valid here." : "";
    dialog.onclose = () => signingIn && !dialog.open && dialog.showModal();
    dialog.onsubmit = (event) => {
      event.preventDefault();
      localStorage.setItem(TOKEN, byId("token").value.trim());
      event.target.reset();
      signingIn = null;
      dialog.close();
      resolve();
    };
    dialog.showModal();
  });
  return signingIn;
}

export function signOut() {
  localStorage.removeItem(TOKEN);
  location.reload();
}

export async function request(method, path, parameters = {}, body = undefined) {
  const headers = { "Content-Type": body instanceof Blob ? "application/octet-stream" : "application/json" };
  const send = (token) =>
    fetch(`/api/${path}?${new URLSearchParams(parameters)}`, {
      method,
      body,
      headers: token ? { ...headers, Authorization: `Bearer ${token}` } : headers,
    }).catch(() => {
      throw new Error("The server does not answer. Is star serve still running?");
    });
  const token = localStorage.getItem(TOKEN);
  const response = await send(token);
  if (response.status === 401) {
    if (token && path === "session" && (await send(null)).ok) localStorage.removeItem(TOKEN); // none is needed now
    else await signIn();
    return request(method, path, parameters, body);
  }
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered with status ${response.status}.`);
}

const wellFormed = (_, value) => (typeof value === "string" ? value.toWellFormed() : value);

/** The reply to a call on the user's behalf. */
export async function call(method, path, values = {}) {
  const all = { user: session.user, ...values };
  const inBody = method === "POST" || method === "PUT";
  const response = inBody ? request(method, path, {}, JSON.stringify(all, wellFormed)) : request(method, path, all);
  return (await response).json();
}

/** Stores a post, which may be one that the server gave. */
export async function save({ key, ...post }) {
  const saved = await call("PUT", "posts", post);
  dispatchEvent(new Event("posts-changed"));
  return saved;
}
