import { ListChecks, SearchX } from "lucide-preact";
import { useState } from "preact/hooks";
import { api, call, cancelJob, isActive, useAction, useQuery, type Job } from "../../api";
import { Badge, Button, capitalize, Card, Code, Dialog, Empty, ErrorState, Facts, formatDuration, Loaded, Page, Pagination, Progress, SearchBox, Select, serverPath, Table, Time, type Column, type Tone } from "../../ui";

const tones: Record<Job["status"], Tone> = { pending: "warning", running: "info", completed: "success", failed: "danger", cancelled: "neutral" };

const statuses = [{ value: "", label: "Any status" }, ...Object.keys(tones).map((value) => ({ value, label: capitalize(value) }))];

const took = (job: Job) => formatDuration(Math.max(0, (job.completedAt ? Date.parse(job.completedAt) : Date.now()) - Date.parse(job.createdAt)));

function Status({ job }: { job: Job }) {
  return <Badge dot tone={tones[job.status]}>{capitalize(job.status)}</Badge>;
}

function Target({ job: { target } }: { job: Job }) {
  if (target.type === "server" && /^(project|local|user):/.test(target.id)) return <a href={serverPath(target.id)}>{target.id}</a>;
  return <span class="muted">{target.id || target.type}</span>;
}

function Outcome({ job }: { job: Job }) {
  if (!isActive(job)) return job.error ? <span class="small muted clamp">{job.error.message}</span> : null;
  return <><span class="small muted">{job.progress.message}</span><Progress job={job} /></>;
}

function Cancel({ job }: { job: Job }) {
  const { run, busy } = useAction(cancelJob);
  return isActive(job) ? <Button size="sm" busy={busy} onClick={() => run(job.jobId)}>Cancel</Button> : null;
}

function Details({ id, onClose }: { id: string; onClose: () => void }) {
  const query = useQuery((signal) => call(api.GET("/api/v1/jobs/{id}", { params: { path: { id } }, signal })), [id], { interval: 2000 });
  return (
    <Dialog wide title={query.data ? `${capitalize(query.data.type)} job` : "Job"} onClose={onClose}>
      <Loaded query={query}>
        {(job) => (
          <>
            <Facts
              items={[
                ["Status", <Status job={job} />],
                ["Target", <Target job={job} />],
                ["Progress", isActive(job) && <Outcome job={job} />],
                ["Started", new Date(job.createdAt).toLocaleString()],
                ["Duration", took(job)],
                ["ID", <code>{job.jobId}</code>],
              ]}
            />
            <ErrorState error={job.error} />
            {job.result != null && <Code label="Result" value={job.result} wrap />}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

export default function Jobs() {
  const [view, setView] = useState({ page: 1, search: "", status: "", sort: "-createdAt" });
  const change = (next: Partial<typeof view>) => setView((old) => ({ ...old, page: 1, ...next }));
  const [opened, setOpened] = useState<string>();
  const { status, ...rest } = view;
  const query = { ...rest, filter: status ? JSON.stringify({ status }) : undefined };
  const jobs = useQuery((signal) => call(api.GET("/api/v1/jobs", { params: { query }, signal })), [view], { interval: 1500 });

  const columns: Column<Job>[] = [
    { header: "Job", sort: "type", cell: (job) => <strong>{capitalize(job.type)}</strong> },
    { header: "Target", sort: "target.id", cell: (job) => <Target job={job} /> },
    { header: "Status", sort: "status", cell: (job) => <><Status job={job} /><div><Outcome job={job} /></div></> },
    { header: "Started", sort: "createdAt", cell: (job) => <Time value={job.createdAt} /> },
    { header: "Duration", align: "end", cell: (job) => <span class="nowrap">{took(job)}</span> },
    {
      header: "Actions",
      hideHeader: true,
      align: "end",
      cell: (job) => <div class="row"><Cancel job={job} /><Button size="sm" onClick={() => setOpened(job.jobId)}>Details</Button></div>,
    },
  ];
  const empty = view.search || status ? (
    <Empty icon={SearchX} title="No job matches" action={<Button onClick={() => change({ search: "", status: "" })}>Clear filters</Button>} />
  ) : (
    <Empty icon={ListChecks} title="No jobs yet" action={<Button href="/plan">Go to Plan</Button>}>
      Applying a plan, calling a tool, and installing or starting a server each run as a job, and show up here.
    </Empty>
  );

  return (
    <Page title="Jobs" description="Work that is running now, and how earlier work ended.">
      <div class="toolbar">
        <SearchBox label="Search jobs" value={view.search} onValue={(search) => change({ search })} />
        <Select aria-label="Status" options={statuses} value={status} onValue={(status) => change({ status })} />
      </div>
      <Card flush>
        <Loaded query={jobs}>
          {(list) => (
            <>
              <Table label="Jobs" columns={columns} rows={list.items} rowKey={(job) => job.jobId} empty={empty} sort={view.sort} onSort={(sort) => change({ sort })} />
              <Pagination {...list} onPage={(page) => change({ page })} />
            </>
          )}
        </Loaded>
      </Card>
      {opened && <Details id={opened} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}
