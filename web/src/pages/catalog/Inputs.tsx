import type { Schemas } from "../../api";
import { Field, Input, Select, Textarea } from "../../ui";
import { SecretInput } from "../secrets/SecretInput";

type Spec = Schemas["CatalogInput"];

/** What has been typed, by key. An input that is not here keeps its default. */
export type Answers = ReadonlyMap<string, string>;

const textOf = (input: Spec, answers: Answers) => answers.get(input.key) ?? input.default?.join("\n") ?? "";

export const isLacking = (input: Spec, answers: Answers) => input.required && !input.skippable && !textOf(input, answers).trim();

export function configOf(inputs: Spec[], answers: Answers) {
  const given = inputs.filter((input) => answers.has(input.key) || (input.skippable && !input.default));
  return Object.fromEntries(given.map((input) => {
    const text = textOf(input, answers);
    return [input.key, input.repeated ? text.split("\n") : text];
  }));
}

interface Props {
  input: Spec;
  answers: Answers;
  onValue: (value: string) => void;
  /** The names of the stored secrets that the server could use. */
  secrets: string[];
  tried: boolean;
}

function Control({ input, answers, onValue, secrets }: Props) {
  const value = textOf(input, answers);
  const choices = input.choices ?? (input.format === "boolean" ? ["true", "false"] : undefined);
  if (input.secret) {
    const stored = secrets.map((name) => ({ value: `secret("${name}")`, label: `Use the stored secret ${name}` }));
    const chosen = stored.some((option) => option.value === value);
    return (
      <>
        {!chosen && <SecretInput value={value} onValue={onValue} multiline={input.repeated} />}
        {stored.length > 0 && (
          <Select {...(chosen ? {} : { id: undefined, "aria-required": undefined, "aria-invalid": undefined })} aria-label={`Source of ${input.key}`} value={chosen ? value : ""} onValue={onValue} options={[{ value: "", label: "Store a new value" }, ...stored]} />
        )}
      </>
    );
  }
  if (input.repeated) return <Textarea mono rows={3} value={value} onValue={onValue} />;
  if (choices) return <Select value={value} onValue={onValue} options={[{ value: "", label: input.required ? "Choose…" : "Not set" }, ...choices]} />;
  return <Input mono inputMode={input.format === "number" ? "decimal" : undefined} value={value} onValue={onValue} />;
}

export function InputField(props: Props) {
  const { input, answers, tried } = props;
  const hint = [
    input.description?.replace(/([^.!?\s])\s*$/, "$1."),
    input.secret && "It goes to the secret store, and not into the HCL.",
    input.skippable && "It may be left empty.",
    input.repeated && "One on each line.",
    input.repeated && input.choices && `Choose from ${input.choices.join(", ")}.`,
  ].filter(Boolean).join(" ");
  return (
    <Field label={<code>{input.key}</code>} required={input.required && !input.skippable} hint={hint} error={tried && isLacking(input, answers) ? "This needs a value." : undefined}>
      <Control {...props} />
    </Field>
  );
}
