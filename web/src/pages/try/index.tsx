import "./try.css";

export { Logs } from "./Logs";
export { Metrics } from "./Metrics";
export { Test } from "./Test";
