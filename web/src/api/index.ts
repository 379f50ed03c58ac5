export { api, ApiError, call, type Schemas } from "./client";
export * from "./events";
export * from "./job";
export * from "./query";
