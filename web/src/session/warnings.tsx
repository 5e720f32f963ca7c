import { TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Dialog } from "../ui/dialog.tsx";
import { counted } from "../ui/format.ts";

/** What the run reported and went on without, such as a tool that it could not offer. */
export function Warnings({ problems }: { problems: string[] }): ReactNode {
  const [open, setOpen] = useState(false);
  if (!problems.length) return null;
  return (
    <>
      <button type="button" className="warnings" onClick={() => setOpen(true)}>
        <TriangleAlert />
        {counted(problems.length, "warning")}
      </button>
      {open && (
        <Dialog title="Warnings" onClose={() => setOpen(false)}>
          <ul className="remarks card">
            {[...new Set(problems)].map((problem) => (
              <li key={problem}>{problem}</li>
            ))}
          </ul>
        </Dialog>
      )}
    </>
  );
}
