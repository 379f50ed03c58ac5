import type { Schemas } from "../../api";
import { formatDuration } from "../../ui";

export type Message = Schemas["TrafficMessage"];
export type Exchange = Schemas["TrafficExchange"];
export type Direction = Message["direction"];

export const directions = [
  { value: "", label: "Both directions" },
  { value: "client_to_server", label: "Client to server" },
  { value: "server_to_client", label: "Server to client" },
];

export const isResponse = ({ kind }: Message) => kind === "result" || kind === "error";

export const titleOf = (m: Message) => [m.kind === "other" && "batch or text", m.method, m.tool].filter(Boolean).join(" ") || "answer to no known request";

export const roleOf = (m: Message) => (isResponse(m) ? "Response" : m.kind === "request" ? "Request" : m.kind === "notification" ? "Notification" : "Message");

export const took = (ms: number) => (ms < 10 ? `${ms.toFixed(1)} ms` : formatDuration(ms));

export function clock(timestamp: string) {
  const date = new Date(timestamp);
  return `${date.toTimeString().slice(0, 8)}.${String(date.getMilliseconds()).padStart(3, "0")}`;
}

export const listed = (text: string, separator: RegExp | string = "\n") => text.split(separator).map((item) => item.trim()).filter(Boolean);

/** Indents JSON without parsing it, so that the order of keys and the spelling of numbers and strings stay. */
export function indent(json: string) {
  let depth = 0;
  const line = (by: number) => "\n" + "  ".repeat(Math.max(0, Math.min((depth += by), 40)));
  return json.replace(/"[^"\\]*(?:\\.[^"\\]*)*"?|\{\}|\[\]|[{}[\],:]|[ \t\r\n]+/g, (token) => {
    if (token === "{" || token === "[") return token + line(1);
    if (token === "}" || token === "]") return line(-1) + token;
    if (token === ",") return token + line(0);
    return token === ":" ? ": " : token.trim();
  });
}
