import { type ReactNode, useEffect, useState } from "react";

const SHOWN_MS = 4000;

/** Says briefly how something went. */
export function toast(message: string): void {
  dispatchEvent(new CustomEvent("toast", { detail: message }));
}

export function Toasts(): ReactNode {
  const [message, setMessage] = useState("");
  useEffect(() => {
    let timer: number | undefined;
    function show(event: Event): void {
      setMessage((event as CustomEvent<string>).detail);
      clearTimeout(timer);
      timer = window.setTimeout(() => setMessage(""), SHOWN_MS);
    }
    addEventListener("toast", show);
    return () => removeEventListener("toast", show);
  }, []);
  return (
    <div className="toasts" role="status">
      {message && <p>{message}</p>}
    </div>
  );
}
