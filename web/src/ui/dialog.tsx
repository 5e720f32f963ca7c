import { X } from "lucide-react";
import { type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { Form } from "./form.tsx";

interface DialogProps {
  title: ReactNode;
  /** A drawer stands at the side, and closes on a click beside it. */
  drawer?: boolean;
  onClose(): void;
  children: ReactNode;
}

/** Open for as long as it is rendered. The browser keeps the focus inside it, and gives it back. */
export function Dialog({ title, drawer, onClose, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector("input")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={drawer ? "drawer" : "modal"}
      closedby={drawer ? "any" : undefined}
      aria-labelledby={id}
      onClose={onClose}
    >
      <div className="dialog-head">
        <h2 id={id}>{title}</h2>
        <button type="button" className="icon-button" aria-label="Close" onClick={onClose}>
          <X />
        </button>
      </div>
      {children}
    </dialog>
  );
}

interface DialogButtonProps extends Omit<Parameters<typeof Form>[0], "aside"> {
  label: ReactNode;
  className?: string;
  title: string;
}

/** A button that opens a form, or a question, in a dialog that closes once it has succeeded. */
export function DialogButton({ label, className = "", title, onSubmit, ...form }: DialogButtonProps): ReactNode {
  const [open, setOpen] = useState(false);
  const close = (): void => setOpen(false);
  return (
    <>
      <button type="button" className={`button ${className}`} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <Dialog title={title} onClose={close}>
          <Form
            {...form}
            onSubmit={(values) => onSubmit(values).then(close)}
            aside={
              <button type="button" className="button" onClick={close}>
                Back
              </button>
            }
          />
        </Dialog>
      )}
    </>
  );
}
