// A tool's input, between its JSON Schema, a form and JSON text. Values stay text throughout, so that big numbers are kept.

type Schema = Record<string, unknown>;

export interface Parameter {
  name: string;
  description: string;
  required: boolean;
  kind: "string" | "integer" | "number" | "choice" | "json";
  /** The type, as the form names it. */
  type: string;
  /** Each as JSON. */
  choices: string[];
  placeholder: string;
}

/** What each field holds. A choice is its JSON, and an absent or empty one is left out of the input. */
export type Values = ReadonlyMap<string, string>;

export const asObject = (value: unknown): Schema => (typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Schema) : {});
export const asList = (value: unknown): unknown[] => (Array.isArray(value) ? (value as unknown[]) : []);
export const asText = (value: unknown): string => (typeof value === "string" ? value : "");

/** A schema with those that it refers to or is made of. Their number is bounded, since references may loop. */
function parts(root: Schema, schema: Schema): Schema[] {
  const all = [schema];
  for (const part of all) {
    if (all.length > 64) break;
    const reference = asText(part.$ref);
    if (reference.startsWith("#/")) all.push(reference.split("/").slice(1).reduce((at, key) => asObject(at[key]), root));
    all.push(...[part.anyOf, part.oneOf, part.allOf].flatMap(asList).map(asObject));
  }
  return all;
}

function parameter(name: string, all: Schema[], required: boolean): Parameter {
  const listed = (part: Schema) => ("const" in part ? [part.const] : asList(part.enum));
  const types = new Set(all.filter((part) => listed(part).length === 0).flatMap((part) => [part.type].flat().map(asText)));
  types.delete("");
  types.delete("null");
  const type = [...types].join(" or ");
  const open = types.size > 0 && !(types.size === 1 && all[0]?.type !== undefined);
  const choices = type === "boolean" ? [true, false] : open ? [] : all.flatMap(listed);
  const fallback = all.find((part) => "default" in part)?.default ?? null;
  return {
    name,
    required,
    type,
    description: all.map((part) => asText(part.description)).find(Boolean) ?? "",
    kind: choices.length > 0 ? "choice" : type === "string" || type === "integer" || type === "number" ? type : "json",
    choices: [...new Set(choices.map((choice) => JSON.stringify(choice)))],
    placeholder: fallback === null ? "" : asText(fallback) || JSON.stringify(fallback),
  };
}

export function parameters(inputSchema: unknown): Parameter[] {
  const root = asObject(inputSchema);
  const required = asList(root.required);
  return Object.entries(asObject(root.properties)).map(([name, schema]) => parameter(name, parts(root, asObject(schema)), required.includes(name)));
}

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** What is wrong with a field, or "". */
export function fault(p: Parameter, value: string): string {
  if (value === "") return p.required && p.kind !== "string" ? "This is required." : "";
  if (p.kind === "integer" && !/^-?(0|[1-9]\d*)$/.test(value.trim())) return "Write a whole number, such as 42.";
  if (p.kind === "number" && typeof parse(value) !== "number") return "Write a number, such as 1.5.";
  if (p.kind === "json" && parse(value) === undefined) return 'Write JSON, such as ["a", "b"] or {"key": 1}.';
  return "";
}

/** What is wrong with raw JSON, or "". */
export function rawFault(text: string): string {
  const value = parse(text);
  return asObject(value) === value ? "" : 'Write one JSON object, such as {"key": "value"}.';
}

export function toJSON(all: Parameter[], values: Values): string {
  const members = all.flatMap((p) => {
    const value = values.get(p.name) ?? "";
    if (value === "" && !(p.required && p.kind === "string")) return [];
    return [`  ${JSON.stringify(p.name)}: ${p.kind === "string" ? JSON.stringify(value) : value.trim()}`];
  });
  return members.length > 0 ? `{\n${members.join(",\n")}\n}` : "{}";
}

/** The text of each member of a valid JSON object. */
function members(text: string): Map<string, string> {
  const found = new Map<string, string>();
  let depth = 0;
  let key: string | undefined;
  let start = 0;
  for (const { 0: token, index } of text.matchAll(/"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]/g)) {
    if (depth === 1 && key === undefined && token.startsWith('"')) key = asText(parse(token));
    else if (depth === 1 && token === ":") start = index + 1;
    else if (depth === 1 && key !== undefined && (token === "," || token === "}")) {
      found.set(key, text.slice(start, index).trim());
      key = undefined;
    }
    if (token === "{" || token === "[") depth++;
    if (token === "}" || token === "]") depth--;
  }
  return found;
}

/** The reverse of toJSON. It gives nothing if the form would lose some of the text. */
export function fromJSON(all: Parameter[], text: string): Values | undefined {
  if (rawFault(text)) return undefined;
  const values = new Map<string, string>();
  for (const [name, json] of members(text)) {
    const p = all.find((p) => p.name === name);
    const value = p?.kind === "string" ? parse(json) : json;
    if (!p || typeof value !== "string" || fault(p, value) || (value === "" && !p.required)) return undefined;
    if (p.kind === "choice" && !p.choices.includes(value)) return undefined;
    values.set(name, value);
  }
  return values;
}
