// The requests that `kernbox playground` answers.

import type { Answer, Call, Outcome } from "../answers";
import { decode, encode, MEDIA_TYPE } from "./wire";

const NO_ANSWER = "No answer from the server";

/** `home` is the address of the page. */
export async function ask<T>(home: string, job: string, request: object, signal?: AbortSignal): Promise<Answer<T>> {
  try {
    const headers = { "Content-Type": MEDIA_TYPE };
    const response = await fetch(new URL(`v1/playground/${job}`, home), {
      method: "POST",
      headers,
      body: encode(request),
      signal,
    });
    if (!response.ok) {
      const { detail } = await response.json().catch(() => ({}));
      const message = typeof detail === "string" ? detail : response.statusText;
      // A proxy gives the first two for a server that has stopped.
      const title = [502, 504].includes(response.status) ? NO_ANSWER : `The server refused (${response.status})`;
      const ofServer = [408, 429, 502, 503, 504].includes(response.status) ? "passing" : "lasting";
      return { problem: { title, message, ofServer } };
    }
    const reply = decode(await response.arrayBuffer()) as Answer<T> & { error?: { class: string; message: string } };
    return reply.error ? { problem: { title: reply.error.class, message: reply.error.message } } : reply;
  } catch (error) {
    if (signal?.aborted) throw error;
    const hint = "check that `kernbox playground` is still running";
    return { problem: { title: NO_ANSWER, message: (error as Error).message, hint, ofServer: "passing" } };
  }
}

export function runOnServer(call: Call, signal: AbortSignal) {
  const given = call.arguments.map((one) => ({ ...one, file: one.file && new Blob([one.file.bytes]) }));
  return ask<Outcome>(location.href, "run", { ...call, arguments: given }, signal);
}
