import { useEffect, useState } from "preact/hooks";
import { api, ApiError, call, online, session } from "../api/client";
import { useAction } from "../api/query";
import { Button, Field, Input, sentence, toast } from "../ui";
import { Logo } from "./Logo";

/** The token of a link, or of its fragment, or a token as it is. */
function tokenOf(text: string) {
  const fragment = /#token=(.+)$/.exec(text.trim())?.[1];
  return fragment ? decodeURIComponent(fragment) : text.trim();
}

async function logIn(text: string) {
  await call(api.POST("/api/v1/auth/login", { body: { token: tokenOf(text) } }));
  session.set("in");
}

export async function logOut() {
  await call(api.POST("/api/v1/auth/logout")).then(() => session.set("out"), toast.error);
}

/** Finds out whether the user is logged in, using the link's token if it has one. Gives the reason if that was refused. */
export function useSession() {
  const [linkError, setLinkError] = useState<ApiError>();
  useEffect(() => {
    async function check() {
      const { hash, pathname, search } = location;
      if (hash.startsWith("#token=")) {
        history.replaceState(null, "", pathname + search);
        await logIn(hash).catch((cause: unknown) => setLinkError(ApiError.from(cause)));
      }
      if (session.value === "in") return;
      await call(api.GET("/api/v1/auth/session")).then(() => session.set("in"), () => online.value && session.set("out"));
    }
    const start = () => void check();
    start();
    addEventListener("hashchange", start);
    session.subscribe((state) => state === "in" && setLinkError(undefined));
    online.subscribe((up) => up && start());
  }, []);
  return linkError;
}

export function Login({ linkError }: { linkError: ApiError | undefined }) {
  const [token, setToken] = useState("");
  const { run, busy, error } = useAction(logIn);
  useEffect(() => {
    document.title = "Log in · mcpform";
  }, []);
  function submit(event: Event) {
    event.preventDefault();
    void run(token);
  }
  return (
    <main class="login">
      <Logo size={40} />
      <h1>Log in to mcpform</h1>
      <form class="card card-body" onSubmit={submit}>
        <Field label="Token" error={sentence((error ?? linkError)?.message ?? "")}>
          <Input type="password" required autofocus value={token} onValue={setToken} />
        </Field>
        <Button type="submit" variant="primary" busy={busy}>Log in</Button>
      </form>
      <p class="muted">Open the link that <code>mcpform ui</code> printed, or paste it here. If you set <code>MCPFORM_TOKEN</code>, paste that.</p>
    </main>
  );
}
