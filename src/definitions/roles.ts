import { type Role, sameName } from "../core/role.ts";

/** The role of that name. `general-purpose` means `general`, unless a role really has that name. */
export function findRole(roles: readonly Role[], name: string): Role | undefined {
  const role = roles.find((candidate) => sameName(candidate.name, name));
  return role ?? (sameName(name, "general-purpose") ? findRole(roles, "general") : undefined);
}
