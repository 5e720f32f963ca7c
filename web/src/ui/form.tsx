import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import { FormValues } from "./form-values.ts";
import { Callout } from "./states.tsx";

interface FormProps {
  /** The label of its button. */
  action: string;
  danger?: boolean;
  readOnly?: boolean;
  aside?: ReactNode;
  onSubmit(values: FormValues): Promise<unknown>;
  children: ReactNode;
}

/** On a refusal it keeps what was typed, says why, and goes to the field at fault. */
export function Form({ action, danger, readOnly, aside, onSubmit, children }: FormProps): ReactNode {
  const submit = useMutation({
    mutationFn: (form: HTMLFormElement) => onSubmit(new FormValues(new FormData(form))),
    onSuccess: () => void refresh(),
    onError(error, form) {
      const path = `${error instanceof ApiError ? error.field : ""}.`;
      const field = [...form.querySelectorAll<HTMLInputElement>("[name]")].find(({ name }) =>
        path.startsWith(`${name}.`),
      );
      field?.closest("details")?.setAttribute("open", "");
      field?.focus();
    },
  });
  return (
    <form
      className="form"
      onSubmit={(event) => {
        event.preventDefault();
        if (!submit.isPending) submit.mutate(event.currentTarget);
      }}
    >
      <fieldset className="stack" disabled={readOnly}>
        {children}
      </fieldset>
      {!readOnly && (
        <div className="form-foot">
          {submit.error && <Callout tone="bad">{submit.error.message}</Callout>}
          <div className="actions">
            {aside}
            <button type="submit" className={`button ${danger ? "danger" : "primary"}`} aria-busy={submit.isPending}>
              {action}
            </button>
          </div>
        </div>
      )}
    </form>
  );
}

/** A group of fields, with its heading beside it. */
export function Section({ title, about, children }: { title: string; about?: string; children: ReactNode }): ReactNode {
  return (
    <section className="form-section" aria-label={title}>
      <div>
        <h2>{title}</h2>
        {about && <p className="hint">{about}</p>}
      </div>
      <div className="stack">{children}</div>
    </section>
  );
}
