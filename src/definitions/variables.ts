/** Fills in `${NAME}` and `${NAME:-default}`. `unset` makes the error for a variable that has neither. */
export function expandVariables(
  text: string,
  lookUp: (name: string) => string | undefined,
  unset: (name: string) => Error,
): string {
  return text.replace(/\$\{(\w+)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
    const value = lookUp(name);
    const expanded = value || (fallback ?? value);
    if (expanded === undefined) throw unset(name);
    return expanded;
  });
}
