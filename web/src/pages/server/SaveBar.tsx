import { X } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useEffect, useState } from "preact/hooks";
import { api, call, refresh, useAction, type Schemas } from "../../api";
import { Button, ErrorState, Notice, plural, serverPath, toast } from "../../ui";
import type { Draft } from "./draft";
import { describe, type Rows } from "./edits";

/** What became of the credentials in an edit, and what else to know of it. */
function notesOf({ credentials, problems }: Schemas["ServerEdit"]) {
  const moved = credentials.map(({ field, secret, variable, stored }) =>
    secret ? `${field} now refers to the secret ${secret}${stored ? ", which holds its value" : "; give it a value in Secrets"}.` : `${field} now refers to the variable ${variable}; set it for your client.`,
  );
  return [...moved, ...problems.map(({ message }) => message)];
}

export function announce(text: string, edit: Schemas["ServerEdit"]) {
  const notes = notesOf(edit);
  if (notes.length) toast.info([text, ...notes].join("\n"));
  else toast.success(text);
}

function Conflicts({ draft }: { draft: Draft }) {
  const spell = (rows: Rows, keys: string[]) =>
    rows?.filter(({ key }) => keys.includes(key)).map(({ key, value }) => (key ? `${key} = ` : "") + describe(value)).join(", ") || "not set";
  return (
    <>
      {draft.conflicts.map(([path, edit]) => (
        <Notice key={path} tone="warning" title={`The file has changed while you were editing ${path}`}>
          <div class="stack-sm">
            <div>
              <p>In the file: <code>{draft.setting(path)?.expression || spell(draft.saved(path), edit.conflicts)}</code></p>
              <p>Yours: <code>{spell(edit.rows, edit.conflicts)}</code></p>
            </div>
            <div class="row">
              <Button size="sm" onClick={() => draft.settle(path, edit, "theirs")}>Use the file's</Button>
              <Button size="sm" onClick={() => draft.settle(path, edit, "mine")}>Keep mine</Button>
            </div>
          </div>
        </Notice>
      ))}
    </>
  );
}

/** Saves what has changed, and only onto the revision that the user has seen. */
export function SaveBar({ id, draft, pending }: { id: string; draft: Draft; pending: boolean }) {
  const { route } = useLocation();
  const { changes, faults, conflicts, revision } = draft;
  const [tried, setTried] = useState(false);
  const [saved, setSaved] = useState<{ text: string; notes: string[] }>();
  const save = useAction(async () => {
    const edit = await call(api.PUT("/api/v1/servers/{id}/config", { params: { path: { id } }, body: { revision, changes } }));
    const renamed = edit.ids.includes(id) ? undefined : edit.ids[0];
    draft.sent();
    const text = `Saved to ${edit.files.join(", ") || "the configuration"}.`;
    if (!renamed) return setSaved({ text, notes: notesOf(edit) });
    draft.discard();
    announce(text, edit);
    route(serverPath(renamed), true);
  });
  const stale = save.error?.code === "CONFLICT";
  useEffect(() => void (stale && refresh()), [save.error]);
  const idle = !changes.length && !faults.length;
  useEffect(() => {
    setTried(false);
    save.reset();
    if (!idle) setSaved(undefined);
  }, [idle]);
  if (idle) {
    // The page's own notice may be far above.
    return saved ? (
      <div class="card server-save" role="status">
        {saved.notes.map((note) => <p key={note} class="small muted">{note}</p>)}
        <div class="row">
          <span class="grow">{saved.text}{pending && " It is not applied yet."}</span>
          {pending && <Button variant="primary" href="/plan">Go to Plan</Button>}
          <Button variant="ghost" icon={X} aria-label="Close" onClick={() => setSaved(undefined)} />
        </div>
      </div>
    ) : null;
  }

  return (
    <div class="card server-save" role="region" aria-label="Unsaved changes">
      <Conflicts draft={draft} />
      {tried && faults.length > 0 && <Notice tone="danger">{faults.join("\n")}</Notice>}
      {!conflicts.length && (stale ? <Notice tone="warning" title={save.error?.message}>Nothing was saved. The form now shows the file with your changes on top: look it over, and save again.</Notice> : <ErrorState error={save.error} />)}
      <div class="row">
        <span class="grow">{plural(changes.length || 1, "unsaved change")}</span>
        <Button variant="ghost" onClick={draft.discard}>Discard</Button>
        <Button variant="primary" busy={save.busy} disabled={conflicts.length > 0} onClick={() => (faults.length ? setTried(true) : save.run())}>Save</Button>
      </div>
    </div>
  );
}
