import { ApiError } from "../api/client";
import { Code } from "./Code";
import { confirm } from "./Dialog";

/** Sends a request. If it would start entries that the user has not accepted, shows them, asks, and sends it again. */
export async function withTrust<T>(request: (trust: boolean) => Promise<T>): Promise<T | undefined> {
  try {
    return await request(false);
  } catch (cause) {
    const entries = cause instanceof ApiError && cause.status === 403 && (cause.details as { entries?: unknown[] } | undefined)?.entries;
    if (!entries) throw cause;
    const body = (
      <>
        <p>This project would run the following on your machine, with your permissions. Go on only if you trust it.</p>
        {entries.map((entry, index) => <Code key={index} label="Entry" value={entry} wrap />)}
      </>
    );
    return (await confirm({ title: "Trust this project's servers?", body, action: "Trust and continue", wide: true })) ? request(true) : undefined;
  }
}
