import { RotateCw } from "lucide-preact";
import { refresh } from "../../api";
import { Button, Page } from "../../ui";
import { Backups } from "./Backups";
import { ConfigurationTabs } from "./ConfigurationTabs";
import { Review } from "./Review";

export default function Plan() {
  return (
    <Page title="Plan" description="How your clients differ from the configuration. Secrets are masked." actions={<Button icon={RotateCw} onClick={refresh}>Plan again</Button>}>
      <ConfigurationTabs>{(global) => <Review global={global} />}</ConfigurationTabs>
      <Backups />
    </Page>
  );
}
