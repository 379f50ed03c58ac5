import { Folder, LogOut, Menu, X } from "lucide-preact";
import { useLocation } from "preact-iso";
import { useState } from "preact/hooks";
import { api, call, useQuery } from "../api";
import { Button, cx } from "../ui";
import { logOut } from "./Login";
import { Logo } from "./Logo";
import { navigation } from "./routes";
import { ThemeSwitch } from "./Theme";

/** Says which configuration this console edits. */
function Place() {
  const { data } = useQuery((signal) => call(api.GET("/api/v1/auth/session", { signal })));
  return (
    <p class="place" title={data && `${data.directory}, as ${data.user}, with mcpform ${data.version}`}>
      <Folder size={14} aria-hidden />
      <span class="truncate">{data?.global ? "Your own servers" : data?.directory.split(/[\\/]/).at(-1)}</span>
    </p>
  );
}

export function Sidebar() {
  const [open, setOpen] = useState(false);
  const section = `/${useLocation().path.split("/")[1] ?? ""}`.replace("/servers", "/");
  return (
    <header class={cx("sidebar", open && "sidebar-open")} onKeyDown={(event) => event.key === "Escape" && setOpen(false)}>
      <div class="sidebar-top">
        <a class="brand" href="/"><Logo />mcpform</a>
        <Button class="sidebar-toggle" variant="ghost" icon={open ? X : Menu} aria-label="Menu" aria-expanded={open} onClick={() => setOpen(!open)} />
      </div>
      <nav aria-label="Main">
        {navigation.map((group, index) => (
          <ul key={index}>
            {group.map(({ href, label, icon: Icon }) => (
              <li key={href}>
                <a href={href} aria-current={href === section ? "page" : undefined} onClick={() => setOpen(false)}><Icon size={16} aria-hidden />{label}</a>
              </li>
            ))}
          </ul>
        ))}
      </nav>
      <Place />
      <div class="sidebar-bottom">
        <ThemeSwitch />
        <Button variant="ghost" size="sm" icon={LogOut} onClick={logOut}>Log out</Button>
      </div>
    </header>
  );
}
