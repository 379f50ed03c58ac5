import { Page } from "../../ui";

export default function Plan() {
  return <Page title="Plan" />;
}
