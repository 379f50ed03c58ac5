import type { Schemas } from "../../api";

export type Value = Schemas["FormValue"];
export type Setting = Schemas["ServerSetting"];
export type Shape = "value" | "list" | "map";

/** A scalar, an element of a list, or a pair of a map. Only a pair has a key. */
export interface Row {
  id: string;
  key: string;
  value: Value;
}

/** A setting's rows, or null if it is not set. */
export type Rows = Row[] | null;

/** What the user has made of one setting. */
export interface Edit {
  shape: Shape;
  rows: Rows;
  /** What the file had when the user began, and the block's revision then. */
  base: Rows;
  revision: string;
  /** The keys that the file has changed too; "" stands for a whole scalar or list. */
  conflicts: string[];
}

let count = 0;

export const newRow = (text = ""): Row => ({ id: `new:${count++}`, key: "", value: { kind: "text", text } });

export function rowsOf(setting: Setting | undefined): Rows {
  if (!setting) return null;
  if (setting.map) return Object.entries(setting.map).map(([key, value]) => ({ id: `key:${key}`, key, value }));
  return (setting.value ? [setting.value] : (setting.list ?? [])).map((value, index) => ({ id: `at:${index}`, key: "", value }));
}

/** The parts of a setting that change apart from each other: each key of a map, or else the whole. */
function parts(shape: Shape, rows: Rows): Map<string, Value[]> {
  if (shape === "map") return new Map(rows?.filter(({ key }) => key).map(({ key, value }) => [key, [value]]));
  return new Map(rows ? [["", rows.map(({ value }) => value)]] : []);
}

const spell = (values: Value[] | undefined) => JSON.stringify(values?.map((v) => [v.kind, v.text, v.prefix ?? "", v.suffix ?? "", v.default, !!v.masked]));
const same = (a: Value[] | undefined, b: Value[] | undefined) => spell(a) === spell(b);

function touched({ shape, base, rows }: Edit) {
  const [before, after] = [parts(shape, base), parts(shape, rows)];
  return [...new Set([...before.keys(), ...after.keys()])].filter((key) => !same(before.get(key), after.get(key)));
}

export function changesOf(path: string, edit: Edit): Schemas["SettingChange"][] {
  const after = parts(edit.shape, edit.rows);
  return touched(edit).map((key) => {
    const values = after.get(key);
    const at = { path, key: key || undefined };
    if (!values) return { ...at, unset: true };
    return edit.shape === "list" ? { ...at, list: values } : { ...at, value: values[0] };
  });
}

/** Why these rows cannot be saved. */
export function faultOf(shape: Shape, rows: Rows) {
  const keys = new Set<string>();
  for (const { key, value } of rows ?? []) {
    if ((value.kind === "secret" || value.kind === "env") && !value.text.trim()) return `Name the ${value.kind === "env" ? "variable" : "secret"}.`;
    if (shape !== "map") continue;
    if (!key && value.text) return "Give each row a name.";
    if (key && keys.has(key)) return `${key} is there twice. Remove one of them.`;
    keys.add(key);
  }
  return undefined;
}

/** Carries an edit over to what the file has now. Where both have changed a part, the user's stays, as a conflict. */
export function rebase(edit: Edit, saved: Rows, revision: string): Edit {
  if (edit.revision === revision) return edit;
  const { shape } = edit;
  const [before, mine, theirs] = [parts(shape, edit.base), parts(shape, edit.rows), parts(shape, saved)];
  const changed = touched(edit);
  // Two masked values may look the same and differ.
  const moved = (key: string) => !same(before.get(key), theirs.get(key)) || !!theirs.get(key)?.some(({ masked }) => masked);
  const conflicts = changed.filter((key) => moved(key) && !same(mine.get(key), theirs.get(key)));

  let rows = changed.length ? edit.rows : saved;
  if (shape === "map") {
    const kept = (edit.rows ?? []).flatMap((row) => {
      const value = !row.key || changed.includes(row.key) ? row.value : theirs.get(row.key)?.[0];
      return value ? [{ ...row, value }] : [];
    });
    rows = [...kept, ...(saved ?? []).filter(({ key }) => !before.has(key) && !mine.has(key))];
  }
  if (!conflicts.length) return { shape, rows, base: saved, revision, conflicts };
  const disputed = ({ key }: Row) => conflicts.includes(key);
  const base = shape === "map" ? [...(saved ?? []).filter((row) => !disputed(row)), ...(edit.base ?? []).filter(disputed)] : edit.base;
  return { shape, rows, base, revision: edit.revision, conflicts };
}

/** Ends an edit's conflicts, for the user's values or for the file's. */
export function settle(edit: Edit, saved: Rows, revision: string, keep: "mine" | "theirs"): Edit {
  const disputed = ({ key }: Row) => edit.conflicts.includes(key);
  const theirs = edit.shape === "map" ? [...(edit.rows ?? []).filter((row) => !disputed(row)), ...(saved ?? []).filter(disputed)] : saved;
  return { shape: edit.shape, rows: keep === "mine" ? edit.rows : theirs, base: saved, revision, conflicts: [] };
}

/** A value, much as the HCL has it. */
export function describe({ kind, text, prefix = "", suffix = "" }: Value) {
  if (kind === "text" || kind === "expression") return text;
  return prefix + (kind === "path" ? `path.${text}` : `${kind}("${text}")`) + suffix;
}
