import { Browse } from "./Browse";
import { Entry } from "./Entry";
import "./catalog.css";

export default function Catalog({ id }: { id?: string }) {
  return id ? <Entry id={id} /> : <Browse />;
}
