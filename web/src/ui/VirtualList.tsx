import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { cx } from "./format";

interface VirtualListProps<T> {
  label: string;
  items: readonly T[];
  /** Every row's height, in pixels. */
  rowHeight: number;
  /** Keeps the last row in view. onFollow says when the user scrolls from the end, or back to it. */
  follow?: boolean;
  onFollow?: (atEnd: boolean) => void;
  class?: string;
  children: (item: T, index: number) => ComponentChildren;
}

const overscan = 15;

/** A list that renders only the rows in view. */
export function VirtualList<T>({ label, items, rowHeight, follow, onFollow, children, class: extra }: VirtualListProps<T>) {
  const ref = useRef<HTMLDivElement>(null);
  const [top, setTop] = useState(0);
  useLayoutEffect(() => {
    if (!ref.current) return;
    if (follow) ref.current.scrollTop = ref.current.scrollHeight;
    setTop(ref.current.scrollTop);
  }, [follow, items, items.length]);
  function onScroll({ currentTarget: box }: { currentTarget: HTMLDivElement }) {
    setTop(box.scrollTop);
    onFollow?.(box.scrollHeight - box.scrollTop - box.clientHeight < rowHeight);
  }
  const first = Math.max(0, Math.floor(top / rowHeight) - overscan);
  const rows = items.slice(first, first + Math.ceil(innerHeight / rowHeight) + 2 * overscan);
  return (
    <div ref={ref} class={cx("virtual", extra)} tabIndex={0} role="group" aria-label={label} onScroll={onScroll}>
      <div style={{ height: `${items.length * rowHeight}px`, paddingTop: `${first * rowHeight}px` }}>
        {rows.map((item, offset) => <div key={first + offset} style={{ height: `${rowHeight}px` }}>{children(item, first + offset)}</div>)}
      </div>
    </div>
  );
}
