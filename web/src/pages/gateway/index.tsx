import { Page } from "../../ui";

export default function Gateway() {
  return <Page title="Gateway" />;
}
