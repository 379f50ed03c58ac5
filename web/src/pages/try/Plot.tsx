import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Card } from "../../ui";

type Point = [time: number, value: number];

export interface Series {
  name: string;
  points: Point[];
}

interface PlotProps {
  title: string;
  series: Series[];
  /** The time at the right edge. */
  end: number;
  /** The lowest top of the axis. It doubles until the values fit. */
  least: number;
  format: (value: number) => string;
}

/** The longest time that a plot covers, and the pause that breaks its line. */
export const span = 600_000;
const gap = 8000;
const [height, left, right, above, below] = [200, 76, 14, 10, 26];

/** Splits points where nothing was measured. */
function stretches(points: Point[]) {
  const all: Point[][] = [];
  for (const point of points) {
    const last = all.at(-1);
    if (last && point[0] - (last.at(-1)?.[0] ?? 0) < gap) last.push(point);
    else all.push([point]);
  }
  return all;
}

export function Plot({ title, series, end, least, format }: PlotProps) {
  const frame = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(320);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  const points = series.flatMap(({ points }) => points);
  const top = least * 2 ** Math.ceil(Math.log2(Math.max(least, ...points.map(([, value]) => value)) / least));
  const covered = [60_000, 120_000, 240_000].find((length) => points.every(([time]) => end - time <= length)) ?? span;
  const x = (time: number) => width - right - ((end - time) / covered) * (width - left - right);
  const y = (value: number) => height - below - (value / top) * (height - above - below);
  const ago = (ms: number) => (ms === 0 ? "now" : ms < 60_000 ? `−${ms / 1000} s` : `−${ms / 60_000} min`);
  const summaries = series.map(({ name, points }) => {
    const values = points.map(([, value]) => value);
    const mean = values.reduce((sum, value) => sum + value, 0) / Math.max(1, values.length);
    return `${name}: last ${format(values.at(-1) ?? 0)}, mean ${format(mean)}, peak ${format(Math.max(0, ...values))}`;
  });

  return (
    <Card title={title}>
      <div ref={frame} class="try-plot">
        <svg width="100%" height={height} role="img" aria-label={`Plot over time. ${summaries.join(". ")}.`}>
          {[0, 1, 2, 3, 4].map((step) => (top * step) / 4).map((value) => (
            <g key={value}>
              <line x1={left} x2={width - right} y1={y(value)} y2={y(value)} />
              <text x={left - 8} y={y(value) + 4} text-anchor="end">{format(value)}</text>
            </g>
          ))}
          {[covered, covered / 2, 0].map((ms) => <text key={ms} x={x(end - ms)} y={height - 6} text-anchor="middle">{ago(ms)}</text>)}
          {series.map(({ name, points }, index) => (
            <g key={name} class={`try-series-${index}`}>
              {stretches(points).map((stretch, at) => {
                const line = stretch.map(([time, value]) => `${x(time)},${y(value)}`).join(" ");
                const origin: Point = [0, 0];
                const [first, last] = [stretch[0] ?? origin, stretch.at(-1) ?? origin];
                return (
                  <g key={at}>
                    <polygon points={`${x(first[0])},${y(0)} ${line} ${x(last[0])},${y(0)}`} />
                    <polyline points={line} />
                    <circle cx={x(last[0])} cy={y(last[1])} r={3} />
                  </g>
                );
              })}
            </g>
          ))}
        </svg>
        {summaries.map((summary, index) => <p key={index} class="small muted"><span class={`try-key try-series-${index}`} />{summary}</p>)}
      </div>
    </Card>
  );
}
