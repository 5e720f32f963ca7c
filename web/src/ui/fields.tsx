import { type ComponentProps, type ReactNode, useId } from "react";

interface Labels {
  label: string;
  hint?: ReactNode;
}

function Labelled({ label, hint, children }: Labels & { children(ids: object): ReactNode }): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": hint ? `${id}-hint` : undefined })}
      {hint && (
        <p className="hint" id={`${id}-hint`}>
          {hint}
        </p>
      )}
    </div>
  );
}

export function Field({ label, hint, ...input }: Labels & ComponentProps<"input">): ReactNode {
  return (
    <Labelled label={label} hint={hint}>
      {(ids) => <input autoComplete="off" {...ids} {...input} />}
    </Labelled>
  );
}

export function TextArea({ label, hint, ...area }: Labels & ComponentProps<"textarea">): ReactNode {
  return (
    <Labelled label={label} hint={hint}>
      {(ids) => <textarea rows={3} {...ids} {...area} />}
    </Labelled>
  );
}

/** `options` are values with their labels. */
export function Select({
  label,
  hint,
  options,
  ...select
}: Labels & { options: string[][] } & ComponentProps<"select">): ReactNode {
  return (
    <Labelled label={label} hint={hint}>
      {(ids) => (
        <select {...ids} {...select}>
          {options.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      )}
    </Labelled>
  );
}

export function Check({ label, hint, ...input }: Labels & ComponentProps<"input">): ReactNode {
  return (
    <label className="check">
      <input type="checkbox" {...input} />
      <span>
        {label}
        {hint && <small>{hint}</small>}
      </span>
    </label>
  );
}

interface ChoicesProps extends Labels {
  name: string;
  type: "radio" | "checkbox";
  /** A value, its label, and a hint. */
  options: string[][];
  chosen: string[];
}

export function Choices({ label, hint, name, type, options, chosen }: ChoicesProps): ReactNode {
  // Saving must not drop what this key cannot see, such as a vault that is not granted to it.
  const unlisted = chosen.filter((value) => !options.some(([listed]) => listed === value));
  const all = [...options, ...unlisted.map((value) => [value, value, "Deleted, or not visible to this key."])];
  return (
    <fieldset className="field">
      <legend>{label}</legend>
      {all.length > 0 && (
        <div className="choices">
          {all.map(([value = "", text = "", about]) => (
            <Check
              key={value}
              type={type}
              name={name}
              value={value}
              label={text}
              hint={about}
              defaultChecked={chosen.includes(value)}
            />
          ))}
        </div>
      )}
      {hint && <p className="hint">{hint}</p>}
    </fieldset>
  );
}
