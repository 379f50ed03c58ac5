import { Monitor, Moon, Sun } from "lucide-preact";
import { useState } from "preact/hooks";
import { Button } from "../ui";

const themes = [
  { name: "system", label: "System theme", icon: Monitor },
  { name: "light", label: "Light theme", icon: Sun },
  { name: "dark", label: "Dark theme", icon: Moon },
];

const { dataset } = document.documentElement;
dataset.theme = localStorage.getItem("theme") ?? "system";

export function ThemeSwitch() {
  const [theme, setTheme] = useState(dataset.theme);
  function choose(name: string) {
    dataset.theme = name;
    setTheme(name);
    localStorage.setItem("theme", name);
  }
  return (
    <div class="segmented" role="group" aria-label="Theme">
      {themes.map(({ name, label, icon }) => (
        <Button key={name} variant="ghost" size="sm" icon={icon} aria-label={label} aria-pressed={name === theme} onClick={() => choose(name)} />
      ))}
    </div>
  );
}
