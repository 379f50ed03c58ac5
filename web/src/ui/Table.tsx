import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect } from "preact/hooks";
import { Button } from "./Button";
import { cx } from "./format";

export interface Column<T> {
  header: string;
  cell: (row: T) => ComponentChildren;
  /** The API's field to sort by. */
  sort?: string;
  align?: "end" | "center";
  /** Keeps the header for screen readers only, as for a column of buttons. */
  hideHeader?: boolean;
}

interface TableProps<T> {
  label: string;
  columns: Column<T>[];
  rows: readonly T[] | null | undefined;
  rowKey: (row: T) => string | number;
  /** Shown instead of a table with no rows. */
  empty?: ComponentChildren;
  /** As the API takes it: "name" or "-name". */
  sort?: string;
  onSort?: (sort: string) => void;
  /** On a narrow screen, scroll sideways instead of stacking each row's cells. */
  scroll?: boolean;
  selected?: (row: T) => boolean;
}

export function Table<T>({ label, columns, rows, rowKey, empty, sort, onSort, scroll, selected }: TableProps<T>) {
  if (!rows?.length && empty) return <>{empty}</>;
  const heading = ({ header, sort: field, align, hideHeader }: Column<T>) => {
    const order = !field ? undefined : sort === field ? "ascending" : sort === `-${field}` ? "descending" : undefined;
    const Arrow = order === "ascending" ? ArrowUp : ArrowDown;
    return (
      <th key={header} scope="col" class={align} aria-sort={order}>
        {field && onSort ? (
          <button type="button" onClick={() => onSort(order === "ascending" ? `-${field}` : field)}>{header}{order && <Arrow size={12} aria-hidden />}</button>
        ) : (
          <span class={cx(hideHeader && "sr-only")}>{header}</span>
        )}
      </th>
    );
  };
  return (
    <div class="table-frame" tabIndex={scroll ? 0 : undefined} role={scroll ? "group" : undefined} aria-label={scroll ? label : undefined}>
      <table class={cx("table", !scroll && "table-stacks")} aria-label={label}>
        <thead><tr>{columns.map(heading)}</tr></thead>
        <tbody>
          {rows?.map((row) => (
            <tr key={rowKey(row)} class={cx(selected?.(row) && "selected")}>
              {columns.map(({ header, cell, align, hideHeader }) => (
                <td key={header} class={align} data-label={hideHeader ? undefined : header}><div>{cell(row)}</div></td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Takes a list's page, limit and total. It shows nothing for a single page. */
export function Pagination({ page, limit, total, onPage }: { page: number; limit: number; total: number; onPage: (page: number) => void }) {
  const last = Math.max(1, Math.ceil(total / limit));
  useEffect(() => {
    if (page > last) onPage(last);
  }, [page, last]);
  if (last === 1) return null;
  return (
    <nav class="pagination" aria-label="Pages">
      <span class="muted">{(page - 1) * limit + 1}–{Math.min(page * limit, total)} of {total.toLocaleString("en")}</span>
      <Button size="sm" icon={ChevronLeft} aria-label="Previous page" disabled={page <= 1} onClick={() => onPage(page - 1)} />
      <Button size="sm" icon={ChevronRight} aria-label="Next page" disabled={page >= last} onClick={() => onPage(page + 1)} />
    </nav>
  );
}
