import { Search } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, useQuery } from "../../api";
import { Button, ErrorState, Field, Input, Skeleton } from "../../ui";

/** Finds an item, and chooses one of its fields. Each search runs bw for some seconds, so it waits to be asked. */
export function Bitwarden({ link, onLink }: { link: string; onLink: (link: string) => void }) {
  const [text, setText] = useState("");
  const [asked, setAsked] = useState<{ search: string }>();
  const found = useQuery(
    (signal) => call(api.GET("/api/v1/secrets/bitwarden", { params: { query: { ...asked, limit: 50 } }, signal })),
    [asked],
    { enabled: !!asked, manual: true },
  );
  function search() {
    if (!text.trim()) return;
    onLink("");
    setAsked({ search: text.trim() });
  }
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    search();
  }
  const page = found.loading || found.error ? undefined : found.data;
  return (
    <>
      <Field label="Search Bitwarden" hint="Only the link is stored. The value is read from your vault each time a server starts, so its client needs BW_SESSION. Codex, Gemini CLI and Cline pass that on only for a bw:// reference in the HCL.">
        <div class="row">
          <div class="grow"><Input placeholder="An item's name" value={text} onValue={setText} onKeyDown={onKeyDown} /></div>
          <Button icon={Search} busy={found.loading} onClick={search}>Search</Button>
        </div>
      </Field>
      {found.loading && <Skeleton rows={3} />}
      <ErrorState error={found.error} retry={search} />
      {page?.total === 0 && <p class="muted" role="status">No item matches. If it is new, run <code>bw sync</code> and search again.</p>}
      {!!page?.total && (
        <div class="secrets-items">
          {page.items.map((item) => (
            <div key={item.id} class="secrets-item" role="group" aria-label={item.name}>
              <div class="row spread"><strong>{item.name}</strong><code class="muted" title={item.id}>{item.id.slice(0, 8)}</code></div>
              <div>
                {item.fields.map((field) => (
                  <label key={field.link}>
                    <input type="radio" name="bitwarden-field" checked={link === field.link} onChange={() => onLink(field.link)} />
                    {field.name}
                  </label>
                ))}
                {item.fields.length === 0 && <span class="muted small">It has no field that can be linked.</span>}
              </div>
            </div>
          ))}
        </div>
      )}
      {page && page.total > page.items.length && <p class="muted small">These are {page.items.length} of {page.total}. Type more of the name.</p>}
    </>
  );
}
