import { useEffect } from "preact/hooks";
import type { Schemas } from "../../api";
import { Store, useStore } from "../../store";
import { changesOf, faultOf, rebase, rowsOf, settle, type Edit, type Rows, type Shape } from "./edits";

/** Unsaved edits by server and setting. They outlast the page, so that a visit to another loses nothing. */
const drafts = new Store<Record<string, Record<string, Edit> | undefined>>({});

function warnOfLoss(event: Event) {
  const unsaved = Object.values(drafts.value).some((edits) => Object.entries(edits ?? {}).some(([path, edit]) => changesOf(path, edit).length));
  if (unsaved) event.preventDefault();
}

export type Draft = ReturnType<typeof useDraft>;

/** A server's settings as the file has them now, with the user's unsaved edits on top. */
export function useDraft({ id, scope, config }: Schemas["ServerDetail"]) {
  const stored = useStore(drafts)[id];
  useEffect(() => addEventListener("beforeunload", warnOfLoss), []); // It stays, as the drafts do.

  const revision = config?.revision ?? "";
  const setting = (path: string) => config?.settings.find((item) => item.path === path);
  const saved = (path: string) => rowsOf(setting(path));
  const edits = new Map(Object.entries(stored ?? {}).map(([path, edit]) => [path, rebase(edit, saved(path), revision)]));
  const keep = (next: Record<string, Edit>) => drafts.set({ ...drafts.value, [id]: next });
  const put = (path: string, edit: Edit) => keep({ ...drafts.value[id], [path]: edit });
  // Once the file has moved on, the edits move with it, in case it goes back to an earlier revision.
  useEffect(() => void (stored && drafts.value[id] === stored && keep(Object.fromEntries(edits))), [revision]);

  return {
    scope,
    revision,
    readOnly: config?.readOnly,
    setting,
    saved,
    rows: (path: string) => (edits.get(path) ?? { rows: saved(path) }).rows,
    set(path: string, shape: Shape, rows: Rows) {
      put(path, { shape, base: saved(path), revision, conflicts: [], ...edits.get(path), rows });
    },
    changes: [...edits].flatMap(([path, edit]) => changesOf(path, edit)),
    faults: [...edits].flatMap(([path, { shape, rows }]) => (faultOf(shape, rows) ? [`${path}: ${faultOf(shape, rows)}`] : [])),
    conflicts: [...edits].filter(([, edit]) => edit.conflicts.length),
    settle: (path: string, edit: Edit, side: "mine" | "theirs") => put(path, settle(edit, saved(path), revision, side)),
    discard: () => keep({}),
    /** Marks these edits as saved. They show until the file is read again, and what was typed since stays unsaved. */
    sent() {
      for (const [path, edit] of edits) {
        const latest = drafts.value[id]?.[path];
        put(path, { ...edit, base: edit.rows, rows: latest && latest !== stored?.[path] ? latest.rows : edit.rows });
      }
    },
  };
}
