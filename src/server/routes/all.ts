import type { Route } from "../route.ts";
import { DELIVERABLE_ROUTES } from "./deliverables.ts";
import { EVENT_ROUTES } from "./events.ts";
import { KEY_ROUTES } from "./keys.ts";
import { OPERATION_ROUTES } from "./operations.ts";
import { RESOURCE_ROUTES } from "./resources.ts";
import { SESSION_ROUTES } from "./sessions.ts";
import { STEERING_ROUTES } from "./steering.ts";
import { VAULT_ROUTES } from "./vaults.ts";

export const ROUTES: Route[] = [
  ...RESOURCE_ROUTES,
  ...VAULT_ROUTES,
  ...SESSION_ROUTES,
  ...EVENT_ROUTES,
  ...STEERING_ROUTES,
  ...DELIVERABLE_ROUTES,
  ...KEY_ROUTES,
  ...OPERATION_ROUTES,
];
