import { Page } from "../../ui";

export default function Traffic() {
  return <Page title="Traffic" />;
}
