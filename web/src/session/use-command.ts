import { type UseMutationResult, useMutation } from "@tanstack/react-query";
import { api } from "../api/client.ts";
import { refresh } from "../api/queries.ts";
import type { Acknowledged } from "../api/shapes.ts";
import { toast } from "../ui/toasts.tsx";

/** Sends a session a command, and shows the server's answer. */
export async function command(path: string, body?: object): Promise<void> {
  const { message } = await api<Acknowledged>(path, { method: "POST", body });
  toast(message);
}

export function useCommand<Body extends object>(path: string): UseMutationResult<void, Error, Body | undefined> {
  return useMutation({ mutationFn: (body) => command(path, body), onSettled: () => void refresh("/sessions") });
}
