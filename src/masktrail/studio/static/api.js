// Requests to the server.

import { state } from "./state.js";

export class Offline extends Error {}

export async function request(path, body) {
  const headers = {
    "Content-Type": "application/json",
    ...(state.run && { "X-Serving": state.run.serving }),
  };
  const options = body ? { method: "POST", body: JSON.stringify(body), headers } : { headers };
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Offline("the studio is not running");
  });
  if (response.status === 409) {
    location.reload();
    throw new Offline("the studio was restarted");
  }
  if (response.ok) return response;
  const refusal = await response
    .json()
    .catch(() => ({ error: `the studio answered ${response.statusText}` }));
  throw new Error(refusal.error);
}

export const call = async (path, body) => (await request(path, body)).json();
