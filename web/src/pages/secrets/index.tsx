import { Page } from "../../ui";

export default function Secrets() {
  return <Page title="Secrets" />;
}
