import type { ComponentChildren } from "preact";
import { useLocation } from "preact-iso";
import { Tabs } from "../../ui";

const tabs = [{ id: "project", label: "This project" }, { id: "global", label: "Global (user scope)" }] as const;

/** Chooses between the project's configuration and the user's own. The address holds the choice, as ?global=true. */
export function ConfigurationTabs({ children }: { children: (global: boolean) => ComponentChildren }) {
  const { path, query, route } = useLocation();
  const global = query.global === "true";
  return (
    <Tabs label="Configuration" tabs={tabs} value={global ? "global" : "project"} onValue={(id) => route(id === "global" ? `${path}?global=true` : path, true)}>
      {children(global)}
    </Tabs>
  );
}

export const planPath = (global: boolean) => (global ? "/plan?global=true" : "/plan");
