import { Page } from "../../ui";

export default function Catalog() {
  return <Page title="Catalog" />;
}
