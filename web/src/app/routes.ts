import { Activity, ArrowLeftRight, FileDiff, KeyRound, ListChecks, Network, Server as ServerIcon, Store, type LucideIcon } from "lucide-preact";
import type { FunctionComponent } from "preact";
import AddServer from "../pages/add-server";
import Catalog from "../pages/catalog";
import Gateway from "../pages/gateway";
import Jobs from "../pages/jobs";
import Plan from "../pages/plan";
import Secrets from "../pages/secrets";
import Server from "../pages/server";
import Servers from "../pages/servers";
import Traffic from "../pages/traffic";
import Transfer from "../pages/transfer";

/** The first that matches wins. A page gets its path's parameters as props. */
export const routes: [string, FunctionComponent<never>][] = [
  ["/", Servers],
  ["/servers", Servers],
  ["/servers/new", AddServer],
  ["/servers/:id/:tab?", Server],
  ["/plan", Plan],
  ["/traffic/:id?", Traffic],
  ["/catalog/:id?", Catalog],
  ["/secrets", Secrets],
  ["/gateway", Gateway],
  ["/transfer", Transfer],
  ["/jobs", Jobs],
];

export const navigation: { href: string; label: string; icon: LucideIcon }[][] = [
  [
    { href: "/", label: "Servers", icon: ServerIcon },
    { href: "/plan", label: "Plan", icon: FileDiff },
    { href: "/traffic", label: "Traffic", icon: Activity },
  ],
  [
    { href: "/catalog", label: "Catalog", icon: Store },
    { href: "/secrets", label: "Secrets", icon: KeyRound },
    { href: "/gateway", label: "Gateway", icon: Network },
  ],
  [
    { href: "/transfer", label: "Import and export", icon: ArrowLeftRight },
    { href: "/jobs", label: "Jobs", icon: ListChecks },
  ],
];
