import createClient from "openapi-fetch";
import { Store } from "../store";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];

/** The typed routes. Pass what a method returns to `call`. */
export const api = createClient<paths>();

export const session = new Store<"unknown" | "in" | "out">("unknown");
export const online = new Store(true);

export class ApiError extends Error {
  constructor(
    message: string,
    readonly code: string,
    readonly status = 0,
    readonly details?: unknown,
    readonly requestId?: string,
  ) {
    super(message);
  }

  /** Reads the API's error object, a job's error, or anything thrown. */
  static from(cause: unknown, status = 0): ApiError {
    if (cause instanceof ApiError) return cause;
    if (typeof cause === "string" && cause) return new ApiError(cause, "INTERNAL_ERROR", status);
    const { message, code, details, requestId } = (cause ?? {}) as Partial<ApiError>;
    return new ApiError(message ?? `The request failed (${status}).`, code ?? "INTERNAL_ERROR", status, details, requestId);
  }
}

function disconnected() {
  online.set(false);
  return new ApiError("The console cannot be reached.", "DISCONNECTED");
}

/** Gives a request's data or throws an ApiError, and notices a lost connection or session. */
export async function call<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    throw cause instanceof TypeError ? disconnected() : cause;
  });
  if (response.ok) return data as T;
  const body = (error as { error?: unknown } | undefined)?.error;
  if (!body && response.status >= 502) throw disconnected(); // A proxy in front answered.
  if (response.status === 401) session.set("out");
  throw ApiError.from(body, response.status);
}
