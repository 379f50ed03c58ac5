import type { Schemas } from "../../api";
import { Checkbox } from "../../ui";

interface Props {
  clients: Schemas["ClientInfo"][];
  scope: string;
  /** Null stands for the configuration's own list. */
  chosen: string[] | null;
  onChosen: (chosen: string[] | null) => void;
}

export function ClientPicker({ clients, scope, chosen, onChosen }: Props) {
  const usual = clients.filter((client) => client.listed && client.scopes.includes(scope)).map(({ name }) => name);
  const names = chosen ?? usual;
  function toggle(name: string, on: boolean) {
    const next = on ? [...names, name] : names.filter((other) => other !== name);
    onChosen(next.length === usual.length && usual.every((name) => next.includes(name)) ? null : next);
  }
  return (
    <fieldset class="stack-sm">
      <legend>Clients</legend>
      <div class="server-clients">
        {clients.map(({ name, title, scopes }) => {
          const checked = names.includes(name);
          return <Checkbox key={name} label={title} checked={checked} disabled={!checked && !scopes.includes(scope)} onValue={(on) => toggle(name, on)} />;
        })}
      </div>
      <p class="small muted">
        {chosen ? "This server has a list of its own." : "These are the configuration's clients."}
        {clients.some(({ scopes }) => !scopes.includes(scope)) && ` Not every client has a ${scope} scope.`}
      </p>
    </fieldset>
  );
}
