import { EyeOff } from "lucide-preact";
import type { Schemas } from "../../api";
import { Button, Card, Notice, plural } from "../../ui";

interface DifferencesProps {
  report: Schemas["TrafficReplayReport"];
  ignored: string[];
  onIgnore: (path: string) => void;
  onShow: (sequence: number) => void;
}

function Side({ label, value, tone }: { label: string; value: string | undefined; tone: string }) {
  return (
    <div class={`traffic-value tone-${value === undefined ? "neutral" : tone}`}>
      <span class="small">{label}</span>
      {value === undefined ? <em class="small">nothing here</em> : <span class="mono small traffic-wrap">{value}</span>}
    </div>
  );
}

export function Differences({ report: { compared, same, differences, more }, ignored, onIgnore, onShow }: DifferencesProps) {
  const verdict = `${same.toLocaleString("en")} of ${plural(compared, "answer")} as recorded`;
  if (differences.length === 0) return <Notice tone="success" title={verdict}>Nothing differs.</Notice>;
  return (
    <Card flush title={<span role="status">{verdict}</span>} description="A path that you ignore is left out of the next replay." footer={more && <span class="small muted">and {more} more, which mcpform traffic replay shows</span>}>
      <ul class="traffic-list" aria-label="Differences">
        {differences.map(({ sequence, method, subject, problem, changes, more }, index) => (
          <li key={index} class="traffic-item stack-sm">
            <div class="traffic-head">
              <strong class="traffic-wrap">{method} {subject}</strong>
              {sequence > 0 && <Button size="sm" variant="ghost" onClick={() => onShow(sequence)}>Show message #{sequence}</Button>}
            </div>
            {problem && <p class="danger traffic-wrap">{problem}</p>}
            {changes?.map(({ path, recorded, replayed }) => (
              <div key={path} class="traffic-change">
                <div class="traffic-head">
                  <code class="traffic-wrap">{path}</code>
                  <Button size="sm" variant="ghost" icon={EyeOff} disabled={ignored.includes(path)} onClick={() => onIgnore(path)}>{ignored.includes(path) ? "Ignored" : "Ignore"}</Button>
                </div>
                <Side label="Recorded" tone="danger" value={recorded} />
                <Side label="Replayed" tone="success" value={replayed} />
              </div>
            ))}
            {more && <p class="small muted">and {plural(more, "more change")}</p>}
          </li>
        ))}
      </ul>
    </Card>
  );
}
