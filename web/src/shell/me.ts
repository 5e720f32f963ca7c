import { createContext, use } from "react";
import type { KeyRole, Me } from "../api/shapes.ts";

/** Each role can do all that those before it can. */
const ROLES: KeyRole[] = ["user", "developer", "admin"];

export const MeContext = createContext<Me | null>(null);

/** The key that is signed in. */
export function useMe(): Me {
  return use(MeContext) as Me;
}

export function useRole(least: KeyRole): boolean {
  return ROLES.indexOf(useMe().role) >= ROLES.indexOf(least);
}
