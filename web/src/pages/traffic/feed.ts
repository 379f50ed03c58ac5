import { useEffect, useRef, useState } from "preact/hooks";
import { useEvents, type Schemas } from "../../api";
import { isResponse, type Exchange, type Message } from "./text";

export type Proxy = Schemas["TrafficProxy"];

export const maxRows = 2000;
const maxBytes = 32 << 20;

const sizeOf = (m: Message) => (m.raw?.length ?? 0) + (m.original?.length ?? 0);

/** What the stream has told: the proxies, what they hold, and the latest exchanges, the oldest first. */
export class Feed {
  /** Undefined until the stream has begun. */
  proxies: Map<string, Proxy> | undefined;
  held = new Map<string, Message>();
  rows: Exchange[] = [];
  missed = 0;
  private byId = new Map<string, Exchange>();
  private size = 0;

  update({ running, proxy, messages, missed = 0, ended }: Schemas["TrafficUpdate"]) {
    if (!proxy) this.proxies = new Map(running?.map((item) => [item.id, item]));
    else if (ended) this.proxies?.delete(proxy.id);
    else this.proxies?.set(proxy.id, proxy);
    this.missed += missed;
    // After a gap, a proxy tells again of all that it still holds.
    if (!proxy || ended || missed) {
      for (const m of this.held.values()) if (!proxy || m.proxy === proxy.id) this.add({ ...m, state: "gone" });
    }
    messages?.forEach((m) => this.add(m));
    this.trim(maxRows);
  }

  clear() {
    this.missed = 0;
    this.trim(0);
  }

  private add(m: Message) {
    if (m.state === "held") this.held.set(m.id, m);
    else this.held.delete(m.id);
    let row = this.byId.get(m.id) ?? (isResponse(m) ? this.byId.get(m.correlatedId ?? "") : undefined);
    if (!row) this.rows.push((row = { message: { ...m, raw: "", original: "" }, answers: [] }));
    const old = [row.message, ...row.answers].find(({ id }) => id === m.id);
    if (old === row.message) row.message = m;
    else row.answers = old ? row.answers.map((answer) => (answer === old ? m : answer)) : [...row.answers, m];
    this.size += sizeOf(m) - (old ? sizeOf(old) : 0);
    this.byId.set(m.id, row);
  }

  private trim(most: number) {
    let gone = 0;
    for (const row of this.rows) {
      if (this.rows.length - gone <= most && this.size <= maxBytes) break;
      gone++;
      for (const m of [row.message, ...row.answers]) {
        this.byId.delete(m.id);
        this.size -= sizeOf(m);
      }
    }
    this.rows.splice(0, gone);
  }
}

/** Follows the running proxies. However busy they are, the page is drawn at most ten times a second. */
export function useFeed() {
  const [feed] = useState(() => new Feed());
  const [, setDrawn] = useState(0);
  const timer = useRef<number>();
  const redraw = () => {
    timer.current ??= window.setTimeout(() => {
      timer.current = undefined;
      setDrawn((drawn) => drawn + 1);
    }, 100);
  };
  useEffect(() => () => clearTimeout(timer.current), []);
  const stream = useEvents<Schemas["TrafficUpdate"]>("/api/v1/traffic/live/stream", (update) => {
    feed.update(update);
    redraw();
  });
  return { feed, stream, redraw };
}
