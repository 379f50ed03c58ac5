import { Compass } from "lucide-preact";
import type { FunctionComponent } from "preact";
import { LocationProvider, Route, Router, useLocation } from "preact-iso";
import { useEffect, useRef } from "preact/hooks";
import { session } from "../api/client";
import { useStore } from "../store";
import { Boundary, Button, Confirmations, Empty, Page, Toasts } from "../ui";
import { Connection } from "./Connection";
import { Login, useSession } from "./Login";
import { routes } from "./routes";
import { Sidebar } from "./Sidebar";

function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={Compass} title="There is no page at this address" action={<Button href="/">Go to Servers</Button>} />
    </Page>
  );
}

function Console() {
  // A page is a section and an id. What follows them, as a tab, keeps its state and its focus.
  const page = useLocation().path.split("/", 3).join("/");
  const main = useRef<HTMLElement>(null);
  const first = useRef(true);
  useEffect(() => {
    if (!first.current) main.current?.focus({ preventScroll: true });
    first.current = false;
  }, [page]);
  return (
    <div class="shell">
      <a class="skip button button-primary" href="#main">Skip to content</a>
      <Sidebar />
      <main id="main" ref={main} tabIndex={-1}>
        <Boundary key={page}>
          <Router>
            {[
              ...routes.map(([path, component]) => <Route path={path} component={component as FunctionComponent} />),
              <Route default component={NotFound} />,
            ]}
          </Router>
        </Boundary>
      </main>
      <Confirmations />
    </div>
  );
}

export function App() {
  const linkError = useSession();
  const state = useStore(session);
  return (
    <>
      <Connection />
      {state === "in" && <LocationProvider scope={/^\/(?!api\/)/}><Console /></LocationProvider>}
      {state === "out" && <Login linkError={linkError} />}
      <Toasts />
    </>
  );
}
