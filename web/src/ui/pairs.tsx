import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";

interface PairsProps {
  name: string;
  noun: string;
  initial: [string, string][];
  /** The values that it starts with are unknown, and stay as they are if left empty. */
  secret?: boolean;
}

/** Named values, such as variables. A value can have several lines. */
export function Pairs({ name, noun, initial, secret }: PairsProps): ReactNode {
  const [rows, setRows] = useState(() => initial.map(([key, value], id) => ({ id, key, value })));
  const add = (): void => setRows([...rows, { id: (rows.at(-1)?.id ?? 0) + 1, key: "", value: "" }]);
  return (
    <div className="pairs">
      {rows.map((row) => {
        const kept = Boolean(secret && row.key);
        return (
          <div key={row.id}>
            <input
              className="mono"
              name={name}
              aria-label={`Name of ${noun}`}
              placeholder="NAME"
              required
              autoComplete="off"
              readOnly={kept}
              defaultValue={row.key}
            />
            <textarea
              className={secret ? "mono secret" : "mono"}
              name={`${name}.value`}
              aria-label={`Value of ${row.key || noun}`}
              placeholder={kept ? "Unchanged" : "Value"}
              rows={1}
              spellCheck={false}
              autoComplete="off"
              required={secret && !kept}
              defaultValue={row.value}
            />
            <button
              type="button"
              className="icon-button"
              aria-label={`Remove ${row.key || noun}`}
              onClick={() => setRows(rows.filter((other) => other !== row))}
            >
              <X />
            </button>
          </div>
        );
      })}
      <button type="button" className="button" onClick={add}>
        <Plus />
        Add {noun}
      </button>
    </div>
  );
}
