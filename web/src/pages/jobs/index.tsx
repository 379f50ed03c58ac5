import { Page } from "../../ui";

export default function Jobs() {
  return <Page title="Jobs" />;
}
