import { Activity } from "lucide-preact";
import { api, call, useQuery, type Schemas } from "../../api";
import { Card, Empty, formatBytes, Loaded, Notice, Stat } from "../../ui";
import { Plot, span, type Series } from "./Plot";

type Sample = Schemas["Metrics"];

/** Each server's last samples, so that its plots outlast a look at another tab. */
const kept = new Map<string, Sample[]>();

const idle: Record<Sample["runner"], [title: string, advice: string]> = {
  client: ["Its clients start this server themselves", "mcpform cannot see their copies, so it measures one only during a test. Set launcher = true and apply, to measure them all."],
  remote: ["This server runs elsewhere", "mcpform only connects to its URL, so there is nothing on this machine to measure."],
  gateway: ["Docker's gateway runs these servers", "mcpform does not measure its containers. docker stats shows them."],
  none: ["Nothing is running", "This server is switched off, or its entry is not valid."],
  service: ["Nothing is running", "Its container is stopped, or has not been made yet. Start it, or apply the plan."],
  container: ["Nothing is running", "It has a container only while a client is connected, or during a test."],
  launcher: ["Nothing is running", "It runs only while a client is connected, or during a test."],
};

const timeOf = (sample: Sample) => Date.parse(sample.timestamp);
const percent = (value: number) => `${Number(value.toFixed(1))}%`;

export const Metrics = ({ id }: { id: string }) => <Measured key={id} id={id} />;

function Measured({ id }: { id: string }) {
  const query = useQuery(async (signal) => {
    const now = await call(api.GET("/api/v1/servers/{id}/metrics", { params: { path: { id } }, signal }));
    const samples = [...(kept.get(id) ?? []).filter((sample) => timeOf(now) - timeOf(sample) < span), now];
    kept.set(id, samples);
    return { now, samples };
  }, [id], { interval: 1500 });
  return <div class="stack"><Loaded query={query}>{(data) => <Usage {...data} />}</Loaded></div>;
}

function Usage({ now, samples }: { now: Sample; samples: Sample[] }) {
  const unsupported = !now.supported && (now.runner === "launcher" || now.runner === "client");
  const [title, advice] = unsupported ? ["Programs are not measured on this system", "Only containers are. Use the system's task manager."] : idle[now.runner];
  const running = samples.filter((sample) => sample.running > 0);
  if (running.length === 0) return <Card flush><Empty icon={Activity} title={title}>{advice}</Empty></Card>;

  const series = (name: string, value: (sample: Sample) => number): Series => ({ name, points: running.map((sample) => [timeOf(sample), value(sample)]) });
  const rate = (name: string, key: keyof Schemas["MetricsNetwork"]): Series => ({
    name,
    points: running.flatMap((sample, index) => {
      const before = running[index - 1];
      if (!before?.network || !sample.network) return [];
      return [[timeOf(sample), (1000 * Math.max(0, sample.network[key] - before.network[key])) / Math.max(1, timeOf(sample) - timeOf(before))]];
    }),
  });
  const end = timeOf(now);
  return (
    <>
      {(now.running === 0 || now.runner === "client") && <Notice tone="neutral" title={title}>{advice}</Notice>}
      {now.running > 0 && (
        <div class="stats">
          <Stat label="CPU" value={percent(now.cpuPercent)} hint="100% is one core" />
          <Stat label="Memory" value={formatBytes(now.memoryBytes)} hint={now.network ? "Without cached files" : "With its child processes"} />
          <Stat label={now.network ? "Containers" : "Running copies"} value={now.running} hint="Measured together" />
          {now.network && <Stat label="Received" value={formatBytes(now.network.receivedBytes)} hint={`${formatBytes(now.network.sentBytes)} sent`} />}
        </div>
      )}
      <div class="columns">
        <Plot title="CPU" end={end} least={4} format={percent} series={[series("CPU", (sample) => sample.cpuPercent)]} />
        <Plot title="Memory" end={end} least={1 << 20} format={formatBytes} series={[series("Memory", (sample) => sample.memoryBytes)]} />
      </div>
      {now.network && <Plot title="Network" end={end} least={1 << 12} format={(value) => `${formatBytes(value)}/s`} series={[rate("Received", "receivedBytes"), rate("Sent", "sentBytes")]} />}
      <p class="small muted">Measured every two seconds while this tab is open.</p>
    </>
  );
}
