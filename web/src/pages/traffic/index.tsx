import { useLocation } from "preact-iso";
import { Page, Tabs } from "../../ui";
import { useFeed } from "./feed";
import { Live } from "./Live";
import { Recording } from "./Recording";
import { Recordings } from "./Recordings";
import "./traffic.css";

function Overview() {
  const { query, route } = useLocation();
  const tab = query.tab === "recordings" ? "recordings" : "live";
  const live = useFeed();
  const tabs = [{ id: "live", label: "Live", count: live.feed.held.size || undefined }, { id: "recordings", label: "Recordings" }];
  return (
    <Page title="Traffic" description="Watch what passes between clients and servers, hold and edit it, and play it again.">
      <Tabs label="Traffic" tabs={tabs} value={tab} onValue={(id) => route(id === "live" ? "/traffic" : `/traffic?tab=${id}`, true)}>
        {tab === "live" ? <Live {...live} /> : <Recordings />}
      </Tabs>
    </Page>
  );
}

export default function Traffic({ id }: { id?: string }) {
  return id ? <Recording key={id} id={id} /> : <Overview />;
}
