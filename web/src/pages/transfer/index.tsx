import { Page } from "../../ui";

export default function Transfer() {
  return <Page title="Import and export" />;
}
