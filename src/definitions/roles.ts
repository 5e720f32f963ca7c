import { wordKey } from "../core/as-meant.ts";
import { type Role, sameName } from "../core/role.ts";

/** The role of that name, else the one that differs only in spaces and dashes. `general-purpose` means `general`. */
export function findRole(roles: readonly Role[], name: string): Role | undefined {
  const role =
    roles.find((one) => sameName(one.name, name)) ?? roles.find((one) => wordKey(one.name) === wordKey(name));
  return role ?? (wordKey(name) === "generalpurpose" ? findRole(roles, "general") : undefined);
}
