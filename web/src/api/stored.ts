import { useSyncExternalStore } from "react";

/** A value in the browser's storage, which every tab of the console follows. */
function stored(name: string): { get(): string | null; set(value: string | null): void; use(): string | null } {
  const get = (): string | null => localStorage.getItem(name);
  return {
    get,
    set(value) {
      if (value === null) localStorage.removeItem(name);
      else localStorage.setItem(name, value);
      // The browser tells only the other tabs.
      dispatchEvent(new Event("storage"));
    },
    use: function useStored() {
      return useSyncExternalStore(subscribe, get);
    },
  };
}

function subscribe(listener: () => void): () => void {
  addEventListener("storage", listener);
  return () => removeEventListener("storage", listener);
}

export const storedKey = stored("teamloom.key");
export const storedTheme = stored("teamloom.theme");
